"""Cuts text into words, hashtags and the breaks between them.

Text is first split at white space. Everything that needs Unicode tables is then done once for each distinct token.
"""

import html
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from groundswell.text.extract import LINK, MENTION
from groundswell.text.tags.arrays import Ints, encode, gathered, offsets_of, spans
from groundswell.text.tags.folding import INVISIBLE, fold_all, having
from groundswell.text.tags.tokens import numbered_tokens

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
ESCAPE = re.compile("&#?[A-Za-z0-9]{1,31};")
BREAK = " . "
# An offset for every token would take more room than the result.
TEXTS_AT_ONCE = 2_000
IS_SAID = pl.any_horizontal("is_word", "is_hashtag", "is_number")
"""Of forms: all but the breaks between words."""


@dataclass(frozen=True)
class Words:
    """Every piece of every text, in order."""

    offsets: Ints
    """Post i has the pieces from offsets[i] to offsets[i + 1]."""
    codes: Ints
    """For each piece, its row in `forms`."""
    forms: pl.DataFrame
    """The distinct pieces: spelling, tag, is_hashtag, is_word, is_number."""

    @cached_property
    def rows(self) -> Ints:
        """For each piece, its text."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))


def split_words(texts: pl.Series) -> Words:
    first_tokens, token_codes, tokens = numbered_tokens(texts)
    sizes, pieces = _pieces(tokens)
    piece_codes, distinct = encode(pieces)
    first_pieces, lengths, codes = offsets_of(sizes), [], []
    for start in range(0, len(first_tokens), TEXTS_AT_ONCE):
        bounds = first_tokens[start : start + TEXTS_AT_ONCE + 1]
        offsets, own = gathered(first_pieces, piece_codes, token_codes[bounds[0] : bounds[-1]])
        lengths.append(np.diff(offsets[bounds - bounds[0]]))
        codes.append(own)
    return Words(offsets_of(np.concatenate(lengths)), np.concatenate(codes), _forms(distinct))


def _pieces(tokens: pl.Series) -> tuple[Ints, pl.Series]:
    """How many pieces each token has, and the pieces in order."""
    # Most distinct tokens are a bare word, which the slow patterns need not see.
    sizes, odd = np.ones(len(tokens), np.int64), np.flatnonzero(~having(tokens, "^#?[A-Za-z0-9]+$"))
    if not len(odd):
        return sizes, tokens
    lists = pl.select(_cut(pl.lit(_unescaped(tokens.gather(odd))))).to_series().to_arrow()
    cut = _segmented(pl.DataFrame({"token": lists.value_parent_indices(), "piece": lists.flatten()}))
    sizes[odd], starts = np.bincount(cut["token"].to_numpy(), minlength=len(odd)), np.arange(len(tokens))
    starts[odd] = len(tokens) + offsets_of(sizes[odd])[:-1]
    return sizes, pl.concat([tokens, cut["piece"]]).gather(spans(starts, sizes))


def _cut(token: pl.Expr) -> pl.Expr:
    return (
        token.str.replace_all(f"{INVISIBLE}|™", "")
        .str.normalize("NFKC")
        .str.replace_all("’", "'", literal=True)
        .str.replace_all(LINK, BREAK)
        .str.replace_all(MENTION, BREAK)
        .str.replace_all(NOT_WORDS, BREAK)
        .str.extract_all(PIECE)
    )


def _unescaped(tokens: pl.Series) -> pl.Series:
    """Feeds often escape twice, as in &amp;amp;."""
    if not len(escaped := np.flatnonzero(having(tokens, "&.+;"))):
        return tokens
    once = (re.sub("&(?:amp;)+", "&", token) for token in tokens.gather(escaped).to_list())
    return tokens.scatter(escaped, [ESCAPE.sub(lambda found: html.unescape(found[0]), token) for token in once])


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
    spelling = pieces
    if len(marked := np.flatnonzero(having(pieces, r"'|^\p{Hangul}"))):
        spelling = pieces.clone().scatter(marked, pieces.gather(marked).str.replace_all(CLITIC, "${1}${2}${3}"))
    has_letter, is_marked = having(pieces, r"\p{L}"), having(pieces, "^#")
    return pl.DataFrame(
        {
            "spelling": spelling,
            "tag": fold_all(spelling.str.strip_prefix("#") if is_marked.any() else spelling),
            "is_hashtag": is_marked & has_letter,
            "is_word": ~is_marked & has_letter,
            "is_number": having(pieces, r"^#?\p{N}"),
        }
    )
