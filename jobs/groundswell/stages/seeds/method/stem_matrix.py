"""Which stems each entry stands for. That depends on the list's query and languages."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from groundswell.hashing import stable_hash
from groundswell.stages.seeds.method.lists import LIST
from groundswell.stages.seeds.method.tokens import Tokens
from groundswell.text.queries.word_forms import ANYWHERE_FROM
from groundswell.text.tags.arrays import Flags, Ints, encode, gathered, offsets_of, renumber
from groundswell.text.tags.folding import beyond_ascii, plain, plain_spellings
from groundswell.text.tags.languages import uses_of
from groundswell.text.tags.stems import hashtag_parts, stems_of
from groundswell.text.tags.stop_words import stop_words
from groundswell.text.tags.words import IS_SAID


@dataclass(frozen=True)
class Stems:
    by_entry: csr_array
    """Words that were run together, as in a hashtag, have several."""
    columns: pl.DataFrame
    """`list`, `hash` and `is_number`. They are in this order, so a sum over them does not depend on other lists."""
    of_asked: dict[tuple[int, str], int]
    """The column of each word of each list's query, if it has one."""


def stem_matrix(tokens: Tokens, questions: Ints) -> Stems:
    """`questions` are the entries of the queries, in order."""
    forms, entries = tokens.forms, tokens.entries
    is_said, said = forms.select(IS_SAID).to_series().to_numpy(), forms.with_row_index("form").filter(IS_SAID)
    meant = pl.concat([said, hashtag_parts(said)]).sort("form", maintain_order=True)
    (codes, tags), offsets = encode(meant["tag"]), offsets_of(np.bincount(meant["form"], minlength=forms.height))
    is_telling = (~tags.is_in(stop_words().implode()) & (tags.str.len_bytes() > 1)).to_numpy()

    questions = questions[is_said[entries["form"][questions]]]
    asked = tokens.described(questions).select(LIST, "tag", code=codes[offsets[entries["form"][questions]]])
    # A query such as "The Who" has nothing else to match.
    words = asked.unique().with_columns(is_kept=~pl.lit(pl.Series(is_telling)).gather("code").any().over(LIST))

    # Each entry names some tags, each in a language.
    starts, named = gathered(offsets, codes, entries["form"])
    entry, inside = np.repeat(np.arange(len(starts) - 1), np.diff(starts)), _holding(tokens, is_said, asked)
    language = np.append(entries["language"][entry], inside["language"])
    entry, named = np.append(entry, inside["entry"]), np.append(named, inside["code"])
    is_named = is_telling[named]
    is_named[_among(entries[LIST][entry], named, words.filter("is_kept"), len(tags))["at"]] = True
    order = np.flatnonzero(is_named)[np.argsort(entry[is_named], kind="stable")]
    entry, named, lists = entry[order], named[order], entries[LIST][entry[order]]

    columns, stems = _stems(tokens, tags, lists, named, language[order], _shared(tokens, is_said, words))
    ends = np.searchsorted(lists, np.arange(lists.max(initial=0) + 2))
    of_lists = list(renumber(columns, ends, stems.height, is_continued=True))
    owners = np.repeat(np.arange(len(of_lists)), list(map(len, of_lists)))
    found = _among(lists, named, words, len(tags))
    of_asked = found.with_columns(column=columns[found["at"]]).group_by(LIST, "tag").agg(pl.max("column"))
    return Stems(
        uses_of(offsets_of(np.bincount(entry, minlength=len(entries[LIST]))), columns, len(owners)).sign(),
        stems[np.concatenate(of_lists)].with_columns(pl.Series(LIST, owners)),
        {(own, word): column for own, word, column in of_asked.rows()},
    )


def _stems(
    tokens: Tokens, tags: pl.Series, lists: Ints, named: Ints, languages: Ints, shared: pl.DataFrame
) -> tuple[Ints, pl.DataFrame]:
    """For each use of a tag, its row among the stems, which are in order of `hash`."""
    pairs, n_languages = languages * len(tags) + named, len(tokens.languages)
    language, tag = np.divmod(next(renumber(pairs, [0, len(pairs)], len(tags) * n_languages)), max(len(tags), 1))
    stemmed = stems_of(tags.gather(tag), tokens.languages.gather(language))
    codes, distinct = encode(pl.concat([stemmed, shared["stem"], shared["shared"]]))
    stems = pl.select(hash=stable_hash(pl.lit(distinct)), is_number=distinct.str.contains(r"^\d+$"))
    order = stems["hash"].arg_sort().to_numpy()
    own, replaced, replacing = np.split(np.argsort(order)[codes], [len(tag), len(tag) + shared.height])
    rows, shared = own.astype(np.int32)[pairs], shared.with_columns(code=replaced, shared=replacing)
    found = _among(lists * n_languages + languages, rows, shared, len(order))
    rows[found["at"]] = found["shared"]
    return rows, stems[order]


def _among(lists: Ints, codes: Ints, wanted: pl.DataFrame, n_codes: int) -> pl.DataFrame:
    """The `wanted` rows, each with every place `at` which its `list` and `code` are."""
    at = np.flatnonzero(np.bincount(wanted["code"], minlength=n_codes)[codes])
    near = pl.DataFrame({"at": at, LIST: lists[at], "code": codes[at]})
    return near.cast({name: wanted.schema[name] for name in (LIST, "code")}).join(wanted, on=[LIST, "code"])


def _holding(tokens: Tokens, is_said: Flags, asked: pl.DataFrame) -> pl.DataFrame:
    """Each `entry` that has a word of its query inside it, with that word's `code` and `language`."""
    word, bare, tags = pl.col("word"), pl.col("bare"), tokens.forms["tag"]
    asked = asked.with_columns(word=plain(asked["tag"]))
    glued = pl.concat(
        asked.select(LIST, word, glued=one.over(LIST)) for one in (word.shift() + word, word + word.shift(-1))
    )
    same = tokens.where(tags.is_in(asked["tag"].implode()).to_numpy() & is_said)
    spoken = tokens.described(same).with_columns(language=tokens.entries["language"][same])
    languages = spoken.join(asked, on=[LIST, "tag"]).group_by(LIST, "code", "word").agg(pl.max("language"))
    is_long = word.str.len_chars() >= ANYWHERE_FROM
    sought = languages.join(glued.unique(), on=[LIST, "word"])
    sought = sought.with_columns(part=pl.when(is_long).then(word).otherwise("glued")).drop_nulls("part")
    parts, forms = pl.lit(sought["part"].unique()).implode(), tokens.forms.with_row_index("form")
    near = forms.with_columns(bare=plain(tags)).filter(IS_SAID, bare.str.contains_any(parts))
    near = near.select("form", "is_hashtag", bare, part=bare.str.extract_many(parts, overlapping=True)).explode("part")
    is_inside = bare.str.starts_with(word) | (pl.col("is_hashtag") & bare.str.contains(word, literal=True))
    found = near.join(sought, on="part").filter(bare.str.contains(pl.col("glued"), literal=True) | is_long & is_inside)
    found = found.select(LIST, "language", word="code", code="form")
    found = _among(tokens.entries[LIST], tokens.entries["form"], found, len(tags))
    return found.select("language", entry="at", code="word")


def _shared(tokens: Tokens, is_said: Flags, words: pl.DataFrame) -> pl.DataFrame:
    """A query has no language of its own, so its word shares a stem with its inflections in every language.

    A row has a `stem` and the `shared` one in its place. Its `list` is a number for the list and the language.
    """
    # Köln and Koeln share it too, or a query would ask for both.
    marked = tokens.described(tokens.where(beyond_ascii(tokens.forms["tag"]) & is_said))
    others = plain_spellings(words["tag"], marked["tag"], (words[LIST].to_numpy(), marked[LIST].to_numpy()))
    pairs = [
        (own, spelling, f"={min(word, *spellings)}")
        for (own, word), spellings in zip(words[LIST, "tag"].rows(), others, strict=True)
        for spelling in {word, *spellings}
    ]
    spelt = pl.DataFrame(pairs, {"owner": pl.Int64, "tag": pl.String, "shared": pl.String}, orient="row")
    n_languages = len(tokens.languages)
    spoken = np.flatnonzero(np.bincount(tokens.entries[LIST] * n_languages + tokens.entries["language"]))
    spelt = spelt.join(pl.DataFrame({LIST: spoken, "owner": spoken // n_languages}), on="owner")
    spelt = spelt.with_columns(stem=stems_of(spelt["tag"], tokens.languages.gather(spelt[LIST] % n_languages)))
    return spelt.group_by(LIST, "stem").agg(pl.min("shared"))
