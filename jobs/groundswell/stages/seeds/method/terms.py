"""Counts the stems in each candidate's address, title, page and posts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import groupby, pairwise

import numpy as np
import polars as pl
import pyarrow as pa
from scipy.sparse import csr_array, diags_array, eye_array, hstack, vstack

from groundswell.hashing import stable_hash
from groundswell.stages.seeds.method.lists import LIST, Floats, Lists, Shard, sums
from groundswell.stages.seeds.method.stem_matrix import Stems, stem_matrix
from groundswell.stages.seeds.method.tokens import Tokens, tokenised
from groundswell.text.queries.literals import Finder
from groundswell.text.queries.query import ANY_YEAR, Query, phrases
from groundswell.text.tags.arrays import Flags, Ints, number, offsets_of
from groundswell.text.tags.languages import uses_of
from groundswell.text.tags.words import IS_SAID
from groundswell.text.urls.words import address_words

FIELDS = ("site", "slug", "title", "page_text", "text")
CHARACTERS_READ = 4_000
# A page with fewer words is a caption, a video or an error.
ENOUGH_WORDS = 50
# Telling languages is slow. In a longer list, a word that none of these candidates has gets the usual language.
LANGUAGE_SAMPLE = 1_000
# Fewer shards add up the stems than count them, which saves files.
SHARDS_A_SUM = 4
Said = dict[str, dict[str, Ints]]
"""For each field but `slug`, how often each candidate has each word, phrase and pair (`a+b`) of a query."""


@dataclass(frozen=True)
class Asked:
    """What a list's texts are searched for."""

    query: Query
    stemmed: tuple[str, ...]
    """The stems are a quick and generous way to the plain words that are wanted."""
    exact: tuple[str, ...]
    pairs: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, query: Query, has_stem: Callable[[str], bool]) -> "Asked":
        stemmed = {word for each in query.alternatives for word in query.terms_of(each) if has_stem(word)}
        exact = {word for each in (*query.alternatives, *query.excluded) for word in each} - stemmed
        exact |= {ANY_YEAR} if any(map(query.may_omit_year, query.alternatives)) else set()
        pairs = {pair for each in query.alternatives for pair in pairwise(word for word in each if word in stemmed)}
        return cls(query, tuple(sorted(stemmed)), tuple(sorted(exact)), tuple(sorted(pairs)))

    @cached_property
    def names(self) -> list[str]:
        return [*self.stemmed, *self.exact, *map("+".join, self.pairs)]


@dataclass(frozen=True)
class Terms:
    """Of one shard."""

    lists: Ints
    """Of each row."""
    counts: dict[str, csr_array]
    """For the parts of the address `site` and `slug`, `title`, `page_text` and `text`: candidates by stems."""
    content: csr_array
    """Each candidate's slug, title and page, or else its posts. With `site`, a site would vouch for itself."""
    lengths: dict[str, Ints]
    """Words in each field, stop words too."""
    stems: pl.DataFrame
    """For each column: its `list`, `hash` and `is_number`, its count in the `reference` text, and `is_asked`."""
    asked: list[Asked]
    found: dict[str, Ints]
    """For each field: candidates by the names that their own list asks for."""

    @property
    def has_page(self) -> Flags:
        return self.lengths["page_text"] >= ENOUGH_WORDS

    @cached_property
    def has(self) -> csr_array:
        return csr_array((np.ones(self.content.nnz), self.content.indices, self.content.indptr), self.content.shape)

    @cached_property
    def documents(self) -> csr_array:
        """With the site, as rows of length 1. Counts are damped, so that repeating a word gains little."""
        counts = _added(self.content, self.counts["site"])
        lengths = np.repeat(np.sqrt(np.maximum(counts @ np.ones(counts.shape[1]), 1)), np.diff(counts.indptr))
        return csr_array(
            (np.sqrt(counts.data, dtype=np.float64) / lengths, counts.indices, counts.indptr), counts.shape
        )

    @cached_property
    def keys(self) -> Ints:
        """For each column, a number for its list and stem. The low half depends only on the stem."""
        return np.asarray(self.stems["hash"].to_numpy() ^ (self.stems[LIST].to_numpy().astype(np.uint64) << 32))

    def of_stems(self, name: str) -> Floats:
        return self.stems[name].to_numpy()

    def by_list(self, values: Floats) -> Floats:
        """For each row, the sum of a number for each column over the columns of its list."""
        return sums(self.stems[LIST], values, len(self.asked))[self.lists]

    def sets(self, counts: csr_array, without: str | None = None) -> pl.Series:
        """The keys of each row's stems, but for those with this flag."""
        if without:
            counts = counts @ diags_array((self.of_stems(without) == 0).astype(np.float32))
        return pl.Series(pa.LargeListArray.from_arrays(counts.indptr.astype(np.int64), self.keys[counts.indices]))

    def said(self) -> Iterator[tuple[Query, Said, int]]:
        """For the rows of one query at a time, with their number."""
        starts = np.searchsorted(self.lists, np.arange(len(self.asked) + 1))
        for asked, run in groupby(range(len(self.asked)), self.asked.__getitem__):
            own = list(run)
            rows = slice(starts[own[0]], starts[own[-1] + 1])
            said = {name: dict(zip(asked.names, found[rows].T, strict=False)) for name, found in self.found.items()}
            yield asked.query, said, rows.stop - rows.start


def keep_terms(lists: Lists) -> None:
    """As `terms`."""
    lists.add(_address_parts)
    lists.over(is_sampled=pl.col("url_hash").rank("ordinal").over(LIST) <= LANGUAGE_SAMPLE)
    # An address is too short to tell its language, so a candidate's texts are read as one.
    text = pl.concat_str(pl.col(FIELDS[1:]).str.head(CHARACTERS_READ), separator=" ", ignore_nulls=True)
    sample = lists.collect(
        lambda shard: shard.read(LIST, "is_sampled", *FIELDS[1:]).filter("is_sampled").select(LIST, text=text)
    )
    lists.keep("terms", partial(_terms, sample))


def terms_of(shard: Shard) -> Terms:
    terms: Terms = shard.kept("terms")
    return terms


def sum_by_stem(lists: Lists, name: str, step: Callable[[Shard, Terms], Floats]) -> None:
    """The step gives a number for each column of a shard. Each shard then keeps the sums over the whole list."""
    if not lists.shards[1:]:
        lists.keep(name, lambda shard: step(shard, terms_of(shard)))
        return
    n_summing = np.uint64(-(-len(lists.shards) // SHARDS_A_SUM))

    def asked(shard: Shard) -> pl.DataFrame:
        terms = terms_of(shard)
        rows = pl.DataFrame({"key": terms.keys, "value": step(shard, terms), "to": terms.keys % n_summing})
        return rows.with_row_index("column").with_columns(sender=shard.number)

    def answered(shard: Shard) -> pl.DataFrame:
        rows = shard.received(name)
        codes = number(rows["key"].to_numpy())[0]
        return rows.select("column", to="sender", value=sums(codes, rows["value"])[codes])

    lists.send(name, asked)
    lists.send(name, answered)
    lists.keep(name, lambda shard: sums(*shard.received(name)["column", "value"]))


def incidence(sets: pl.Series) -> csr_array:
    """Sets by keys."""
    lists = sets.to_arrow()
    codes, firsts = number(lists.flatten().to_numpy())
    return uses_of(offsets_of(lists.value_lengths().to_numpy()), codes, len(firsts))


def _added(*parts: csr_array) -> csr_array:
    """With `+`, the order within a row, and so a sum of floats over it, would depend on the other rows."""
    return hstack(parts) @ vstack([eye_array(parts[0].shape[1], dtype=np.float32, format="csr")] * len(parts))


def _address_parts(shard: Shard) -> pl.DataFrame:
    urls = shard.read("url").to_series()
    site, slug = address_words(urls)
    return pl.select(site=site, slug=slug, url_hash=stable_hash(pl.lit(urls)))


def _terms(sample: pl.DataFrame, shard: Shard) -> Terms:
    links, subjects = shard.read(LIST, *FIELDS), shard.subjects
    own, numbers = links[LIST].to_numpy(), np.arange(len(subjects))
    tokens = tokenised(
        {name: (own, links[name].str.head(CHARACTERS_READ) if name in FIELDS[2:] else links[name]) for name in FIELDS}
        | {
            "sample": (sample[LIST].to_numpy(), sample["text"]),
            "query": (numbers, pl.Series([" ".join(phrases(subject.query)) for subject in subjects])),
            "reference": (numbers, pl.Series([subject.reference_text for subject in subjects])),
        },
        len(subjects),
    )
    question, reference = (vstack([part for _, part in tokens.pieces(name)]) for name in ("query", "reference"))
    stems = stem_matrix(tokens, question.indices)
    queries = Query.of_all(subject.query for subject in subjects)
    asked = [
        Asked.of(queries[subject.query], lambda word, own=own: (own, word) in stems.of_asked)  # type: ignore[misc]
        for own, subject in enumerate(subjects)
    ]
    counter = _Counter(tokens, stems, asked)
    counts, lengths, found = dict[str, csr_array](), dict[str, Ints](), dict[str, Ints]()
    for name in FIELDS:
        own_counts, own_lengths, own_found = zip(*(counter.count(*part) for part in tokens.pieces(name)), strict=True)
        counts[name], lengths[name] = vstack(own_counts), np.concatenate(own_lengths).astype(np.int64)
        found[name] = np.concatenate(own_found)
    lengths["address"], found["address"] = lengths.pop("site") + lengths["slug"], found.pop("site") + found.pop("slug")
    in_query, in_reference = (rows.sum(axis=0) @ stems.by_entry for rows in (question, reference))
    columns = stems.columns.with_columns(is_asked=in_query > 0, reference=in_reference)
    posts = diags_array((lengths["page_text"] < ENOUGH_WORDS).astype(np.float32)) @ counts["text"]
    content = _added(counts["slug"], counts["title"], counts["page_text"], posts)
    return Terms(own, counts, content, lengths, columns, asked, found)


class _Counter:
    """Looks for the nth word of every list's query at once."""

    def __init__(self, tokens: Tokens, stems: Stems, asked: Sequence[Asked]) -> None:
        self._by_entry, self._asked, lists = stems.by_entry, asked, tokens.entries[LIST]
        self._is_term = tokens.forms.select(IS_SAID).to_series().to_numpy()[tokens.entries["form"]]
        self._starts = np.searchsorted(lists, np.arange(len(asked) + 1))
        self._finders = {
            own: Finder(tokens.described(slice(*self._starts[own : own + 2])))
            for own, each in enumerate(asked)
            if each.exact
        }
        entries = [
            (stems.of_asked[own, word], place)
            for own, each in enumerate(asked)
            for place, word in enumerate(each.stemmed)
        ]
        shape = stems.columns.height, max(len(each.names) for each in asked) + 1
        self._places = csr_array(
            (np.ones(len(entries), np.float32), np.array(entries, np.int32).reshape(-1, 2).T), shape
        )
        # For each list and pair: the places of its words and its own. The last place stands for none.
        pairs = np.full((max(len(each.pairs) for each in asked), 3, len(asked)), shape[1] - 1)
        for own, each in enumerate(asked):
            for nth, pair in enumerate(each.pairs):
                pairs[nth, :, own] = [each.names.index(name) for name in (*pair, "+".join(pair))]
        says = (stems.by_entry @ self._places).tocoo()
        self._pairs = [(*(_saying(says, word[lists]) for word in pair[:2]), pair[2]) for pair in pairs]

    def count(self, lists: Ints, pieces: csr_array) -> tuple[csr_array, Ints, Ints]:
        """For each text: its stems, its length, and what it has of the query."""
        counts = pieces @ self._by_entry
        found = (counts @ self._places).toarray()
        for is_one, is_other, places in self._pairs:
            found[np.arange(len(lists)), places[lists]] = _side_by_side(pieces, is_one, is_other)
        for own, finder in self._finders.items():
            start, end = np.searchsorted(lists, [own, own + 1])
            offsets, each = pieces.indptr[start : end + 1], self._asked[own]
            codes = pieces.indices[offsets[0] : offsets[-1]] - self._starts[own]
            for word in each.exact if len(codes) else ():
                found[start:end, each.names.index(word)] = finder.count(word, offsets - offsets[0], codes)
        return counts, pieces @ self._is_term, found


def _saying(says: csr_array, places: Ints) -> Flags:
    """The entries that say the word at their own place."""
    return np.bincount(says.row[says.col == places[says.row]], minlength=len(places)) > 0


def _side_by_side(forms: csr_array, is_one: Flags, is_other: Flags) -> Ints:
    """How often each text has the one word just before the other, or both in one form, such as a hashtag."""
    places = np.flatnonzero(is_one[forms.indices])
    rows = np.searchsorted(forms.indptr, places, side="right") - 1
    after = np.minimum(places + 1, forms.indptr[rows + 1] - 1)
    is_pair = is_other[forms.indices[places]] | is_other[forms.indices[after]]
    return np.bincount(rows[is_pair], minlength=forms.shape[0])
