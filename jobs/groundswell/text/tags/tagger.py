"""Gathers each post's tags of every kind into one sparse table."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy import sparse

from groundswell.config.tags import TagSettings
from groundswell.hashing import stable_hash
from groundswell.text.tags.arrays import Flags, Found, Ints, encode, offsets_of
from groundswell.text.tags.entities import find_entities
from groundswell.text.tags.entity_index import open_index
from groundswell.text.tags.folding import fold_all
from groundswell.text.tags.stop_words import ACRONYMS, stop_words, stop_words_of
from groundswell.text.tags.titles import find_titles
from groundswell.text.tags.words import BREAK, Words, split_words

LONGEST_WORD = 40
# Words that sharing adds to a text.
SHARING_MARKS = ["rt", "mt", "via", "re", "cc", "ht", "htt", "http", "https"]


@dataclass(frozen=True)
class Tagged:
    """Post i has the tags `vocabulary[codes[offsets[i]:offsets[i + 1]]]`, each once, in no set order."""

    vocabulary: pl.Series
    """Distinct folded tags. Some may be on no post."""
    offsets: Ints
    codes: NDArray[np.int32]
    is_capped: Flags
    """Whether a post lost tags to `tags.max_per_post`."""
    text_key: NDArray[np.uint64]
    """Equal for posts with the same words, whatever their links, mentions and numbers; 0 for a post with none."""


def columns_needed(settings: TagSettings) -> list[str]:
    """Given tags alone need no text. Without the columns title and text, every `text_key` is 0."""
    kinds = set(settings.kinds)
    return [
        *(["title", "text"] if kinds - {"given"} else []),
        *(["tags"] if "given" in kinds else []),
        *(["language"] if kinds & {"entity", "word"} else []),
    ]


def tag_posts(posts: pa.Table, settings: TagSettings) -> Tagged:
    """A post's tags depend on that post alone."""
    words = _words(posts)
    found = _find(posts, words, settings, "tag")
    rows, codes, vocabulary = _united(found)
    is_blocked = vocabulary.is_in(_blocked(settings).implode()).to_numpy()
    if is_blocked.any():
        is_kept = ~is_blocked[codes]
        rows, codes = rows[is_kept], codes[is_kept]
    shape = (posts.num_rows, len(vocabulary))
    matrix = _distinct(rows, codes, shape)
    is_capped = np.diff(matrix.indptr) > settings.max_per_post
    if is_capped.any():
        is_kept = _within_cap(rows, codes, is_capped, settings.max_per_post)
        matrix = _distinct(rows[is_kept], codes[is_kept], shape)
    text_key = _text_keys(words) if words else np.zeros(posts.num_rows, np.uint64)
    return Tagged(vocabulary, matrix.indptr, matrix.indices.astype(np.int32, copy=False), is_capped, text_key)


def spellings(posts: pa.Table, settings: TagSettings) -> pl.DataFrame:
    """Each use of a tag as it was written: row, place, tag, spelling. Given tags come first, then text order.

    Neighbouring words have consecutive places. A given tag's place is null.
    """
    found = _find(posts, _words(posts), settings, "spelling")
    uses = pl.concat(
        pl.DataFrame({"tag": fold_all(kind.tags), "spelling": kind.tags})[kind.codes].select(
            pl.Series("row", kind.rows, pl.Int64), pl.lit(kind.places).cast(pl.Int64).alias("place"), pl.all()
        )
        for kind in found
    )
    return uses.filter(~pl.col("tag").is_in(_blocked(settings).implode())).sort("row", "place", maintain_order=True)


def _united(found: list[Found]) -> tuple[Ints, Ints, pl.Series]:
    """The rows and codes of all the kinds, over one vocabulary."""
    found = [kind for kind in found if len(kind.rows)] or found[:1]
    if len(found) == 1 and found[0].is_distinct:
        return found[0].rows, found[0].codes, found[0].tags
    places, vocabulary = encode(pl.concat([kind.tags for kind in found]))
    starts = offsets_of(np.array([len(kind.tags) for kind in found]))
    codes = [places[start:][kind.codes] for start, kind in zip(starts, found, strict=False)]
    return np.concatenate([kind.rows for kind in found]), np.concatenate(codes), vocabulary


@cache
def _blocked(settings: TagSettings) -> pl.Series:
    return fold_all(pl.Series(["", *settings.block]))


def _words(posts: pa.Table) -> Words | None:
    if "text" not in posts.column_names:
        return None
    columns = [posts[name].cast(pa.large_string()) for name in ("title", "text")]
    written = [pl.lit(pl.Series(column)) for column in columns if pc.max(pc.binary_length(column)).as_py()]
    if not written:
        return None
    return split_words(pl.select(pl.concat_str(written, separator=BREAK, ignore_nulls=True)).to_series())


def _find(posts: pa.Table, words: Words | None, settings: TagSettings, column: str) -> list[Found]:
    """The kinds in the order in which a capped post keeps them. `column` chooses folded tags or spellings."""
    found = [Found(np.empty(0, np.int32), np.empty(0, np.int32), pl.Series(dtype=pl.String))]
    if "given" in settings.kinds:
        given = _given(posts["tags"])
        tags = fold_all(given.tags) if column == "tag" else given.tags
        found.append(Found(given.rows, given.codes, tags, is_distinct=tags.equals(given.tags)))
    if words is None:
        return found
    chosen = {"hashtag": words.forms["is_hashtag"].to_numpy()[words.codes]}
    if "language" in columns_needed(settings):
        chosen["word"] = _is_content(words, posts["language"])
    for kind in ("hashtag", "entity", "word"):
        if kind == "entity" and kind in settings.kinds:
            find = partial(find_titles, open_index(settings.entity_index)) if settings.entity_index else find_entities
            found.append(find(words, chosen["word"], 2 if "word" in settings.kinds else 1, column))
        elif kind in settings.kinds:
            places = np.flatnonzero(chosen[kind])
            found.append(Found(words.rows[places], words.codes[places], words.forms[column], places))
    return found


def _given(column: pa.ChunkedArray) -> Found:
    if column.null_count == len(column):
        column = pa.chunked_array([], pa.list_(pa.string()))
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    rows = np.repeat(np.arange(len(column), dtype=np.int32), lengths)
    values = pc.list_flatten(column)
    if values.null_count:
        rows, values = rows[values.is_valid().to_numpy()], values.drop_null()
    if not len(values):
        return Found(rows, rows, pl.Series(dtype=pl.String))
    chunks = values.dictionary_encode().chunks
    places, tags = encode(pl.concat([pl.Series(chunk.dictionary) for chunk in chunks], rechunk=True))
    starts = offsets_of(np.array([len(chunk.dictionary) for chunk in chunks]))
    codes = [places[start:].take(chunk.indices.to_numpy()) for start, chunk in zip(starts, chunks, strict=False)]
    return Found(rows, np.concatenate(codes), tags)


def _is_content(words: Words, languages: pa.ChunkedArray) -> Flags:
    """Whether each piece is a word that can be a tag."""
    tag = words.forms["tag"]
    is_stop = tag.is_in(stop_words().implode()) | tag.str.contains(r"^(?:\p{N}|[^\p{Han}]$|\p{Hiragana})")
    is_stop &= ~words.forms["spelling"].is_in(ACRONYMS)
    is_useful = words.forms["is_word"] & ~is_stop & (tag.str.len_chars() <= LONGEST_WORD)
    is_content: Flags = is_useful.to_numpy()[words.codes]
    if languages.null_count == len(languages):
        return is_content
    declared = pl.Series(languages.cast(pa.string())).str.extract(r"^([A-Za-z]{2})(?:$|[-_])").str.to_lowercase()
    language_codes, names = encode(declared.fill_null(""))
    is_stop_in = np.stack([tag.is_in(stop_words_of(name).implode()).to_numpy() for name in names])
    is_content &= ~is_stop_in[language_codes[words.rows], words.codes]
    return is_content


def _distinct(rows: Ints, codes: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(rows), np.bool_), (rows, codes)), shape=shape)


def _within_cap(rows: Ints, codes: Ints, is_capped: Flags, limit: int) -> Flags:
    is_kept: Flags = ~is_capped[rows]
    places = np.flatnonzero(~is_kept)
    first_uses = pl.DataFrame({"place": places, "row": rows[places], "code": codes[places]}).unique(
        ["row", "code"], keep="first", maintain_order=True
    )
    is_kept[first_uses.filter(pl.int_range(pl.len()).over("row") < limit)["place"].to_numpy()] = True
    return is_kept


def _text_keys(words: Words) -> NDArray[np.uint64]:
    """The sum of the hashes of a post's words, which wraps around."""
    counts = (pl.col("is_word") | pl.col("is_hashtag")) & ~pl.col("is_number") & ~pl.col("tag").is_in(SHARING_MARKS)
    bare = pl.col("tag").str.replace_all("['.]", "")
    hashes = words.forms.select(pl.when(counts).then(stable_hash(bare)).otherwise(0)).to_series().to_numpy()
    uses = (np.ones(len(words.codes), np.uint64), words.codes, words.offsets.astype(words.codes.dtype))
    return np.asarray(sparse.csr_array(uses, (len(words.offsets) - 1, len(hashes))) @ hashes)
