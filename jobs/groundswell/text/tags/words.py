"""Cuts text into words, hashtags and the breaks between them.

Text is first split at white space. Everything that needs Unicode tables is then done once for each distinct token.
"""

import html
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from groundswell.text.extract import LINK, MENTION
from groundswell.text.tags.arrays import Ints, encode, offsets_of, spans
from groundswell.text.tags.folding import INVISIBLE, fold_all

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
LETTER = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
STEM = rf"{LETTER}[{LETTER}\p{{M}}_]*"
SOUTHEAST_ASIAN = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&[\p{L}\p{M}]]"
PIECE = "|".join(
    [
        r"#[\p{L}\p{N}_][\p{L}\p{N}\p{M}_]*",
        r"(?:[A-Za-z]\.){2,}(?:[A-Za-z]\b)?",
        r"[0-9]+(?:[.,:][0-9]+)+[A-Za-z]*",
        rf"{STEM}(?:'{STEM})*",
        r"\p{Han}+|\p{Hiragana}[\p{Hiragana}ー]*|\p{Katakana}[\p{Katakana}ー]*",
        rf"{SOUTHEAST_ASIAN}+",
        r"[^\p{L}\p{N}#\-]+",
    ]
)
PAIRED = rf"^(?:\p{{Han}}|{SOUTHEAST_ASIAN})"
# French and Italian articles, the English possessive, Turkish case endings and Korean particles.
CLITIC = (
    r"^(?i:[cdjlmnst]|qu|un|(?:d|n|s|qu)?[aeu]ll)'(\p{L}{2})|'[sS]$"
    r"|(\p{L}{3})'(?:n?[dt][ae](?:n|ki)?|n?[ıiuü]n|y?[aeıü]|y[iu])$"
    r"|(\p{Hangul}{2})(?:에서[는도]?|에[게는도]|으?로|까지|부터|[이가은는을를의에와과])$"
)
# An e-mail address, a link without its scheme, or a dash, which unlike a hyphen ends a name.
NOT_WORDS = r"[A-Za-z0-9._+-]+@[A-Za-z0-9-]+\.[A-Za-z0-9.-]+|(?:[A-Za-z0-9-]+\.)+[a-z]{2,}/[!-~]*|^-|-$|--"
BREAK = " . "
IS_SAID = pl.any_horizontal("is_word", "is_hashtag", "is_number")
"""Of forms: all but the breaks between words."""


@dataclass(frozen=True)
class Words:
    """Every piece of every text, in order."""

    offsets: Ints
    """Post i has the pieces from offsets[i] to offsets[i + 1]."""
    rows: Ints
    codes: Ints
    """For each piece, its row in `forms`."""
    forms: pl.DataFrame
    """The distinct pieces: spelling, tag, is_hashtag, is_word, is_number."""


def split_words(texts: pl.Series) -> Words:
    lists = pc.ascii_split_whitespace(texts.to_arrow().cast(pa.large_string()))
    token_codes, tokens = encode(lists.flatten())
    pieces = _pieces(tokens)
    piece_codes, distinct = encode(pieces["piece"])
    sizes = np.bincount(pieces["token"].to_numpy(), minlength=len(tokens))
    lengths = sizes[token_codes]
    codes = piece_codes[spans(offsets_of(sizes)[token_codes], lengths)]
    offsets = offsets_of(lengths)[lists.offsets.to_numpy()]
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(offsets))
    return Words(offsets, rows, codes, _forms(distinct))


def _pieces(tokens: pl.Series) -> pl.DataFrame:
    """The pieces of each token, in order: token, piece."""
    piece = pl.col("piece")
    frame = tokens.to_frame("piece").with_row_index("token")
    # Most distinct tokens are a bare word, link or mention, which the slow patterns need not see.
    is_plain = tokens.str.contains("^#?[A-Za-z0-9]+$")
    is_address = tokens.str.contains(r"^(?:https?://[A-Za-z0-9./]+|@[A-Za-z0-9_]+:?)$")
    rest = frame.filter(~is_plain & ~is_address)
    cut = (
        rest.lazy()
        .with_columns(piece=_unescaped(rest["piece"]))
        .with_columns(
            piece.str.replace_all(f"{INVISIBLE}|™", "")
            .str.normalize("NFKC")
            .str.replace_all("’", "'", literal=True)
            .str.replace_all(LINK, BREAK)
            .str.replace_all(MENTION, BREAK)
            .str.replace_all(NOT_WORDS, BREAK)
            .str.extract_all(PIECE)
        )
        .explode("piece")
        .drop_nulls()
        .collect()
    )
    parts = [frame.filter(is_plain), frame.filter(is_address).with_columns(piece=pl.lit(".")), _segmented(cut)]
    return pl.concat(parts).sort("token", maintain_order=True)


def _unescaped(tokens: pl.Series) -> pl.Series:
    """Feeds often escape twice, as in &amp;amp;."""
    tokens = tokens.str.replace_all("&(?:amp;)+", "&")
    escapes = tokens.str.extract_all(r"&#?[A-Za-z0-9]{1,31};").explode().drop_nulls().unique()
    if escapes.is_empty():
        return tokens
    return tokens.str.replace_many({escape: html.unescape(escape) for escape in escapes})


def _segmented(pieces: pl.DataFrame) -> pl.DataFrame:
    """Replaces each run of a script without spaces by its overlapping pairs of characters."""
    piece = pl.col("piece")
    is_run = pieces["piece"].str.contains(PAIRED)
    if not is_run.any():
        return pieces
    numbered = pieces.with_row_index("place")
    following = piece.shift(-1)
    is_last = pl.col("place").ne_missing(pl.col("place").shift(-1))
    is_first = pl.col("place").ne_missing(pl.col("place").shift(1))
    bigrams = (
        numbered.filter(is_run)
        .with_columns(piece.str.extract_all(r"[เ-ไເ-ໄ]?.(?:\u17d2.|\u1039.|\p{M})*"))
        .explode("piece")
        .with_columns(pl.when(~is_last).then(piece + following).when(is_first).then(piece).alias("piece"))
        .drop_nulls()
    )
    return pl.concat([numbered.filter(~is_run), bigrams]).sort("place", maintain_order=True).drop("place")


def _forms(pieces: pl.Series) -> pl.DataFrame:
    spelling = pieces.clone()
    marked = pieces.str.contains(r"'|^\p{Hangul}").arg_true()
    spelling.scatter(marked, pieces.gather(marked).str.replace_all(CLITIC, "${1}${2}${3}"))
    has_letter = pieces.str.contains(r"\p{L}")
    is_marked = pieces.str.starts_with("#")
    return pl.DataFrame(
        {
            "spelling": spelling,
            "tag": fold_all(spelling.str.strip_prefix("#")),
            "is_hashtag": is_marked & has_letter,
            "is_word": ~is_marked & has_letter,
            "is_number": pieces.str.contains(r"^#?\p{N}"),
        }
    )
