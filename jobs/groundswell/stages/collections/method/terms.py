"""Posts as rows of stemmed terms, tagged once for all collections."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.spooling import Spool, compacted, on_disk, regrouped, stretches
from groundswell.stages.collections.method.postings import NO_ROWS, Floats, Postings, union
from groundswell.text.queries.literals import literals_in
from groundswell.text.queries.query import WORDS
from groundswell.text.queries.word_forms import forms_saying_each, with_stems
from groundswell.text.tags import tag_posts
from groundswell.text.tags.arrays import Flags, Ints, encode
from groundswell.text.tags.folding import fold_all
from groundswell.text.tags.languages import elected, language_votes, uses_of
from groundswell.text.tags.tagger import Tagged
from groundswell.text.tags.words import BREAK

COLUMNS = ["title", "text", "tags", "language"]
BATCHES_HELD = 4


@dataclass(frozen=True)
class TaggedBatch:
    """Only a batch's numbers are kept, so the texts need not fit in memory together."""

    posts: Tagged
    hashtags: pl.Series
    votes: pl.DataFrame
    """Each `tag` once with no `language`, and with its `n_uses` in each."""
    literals: Mapping[str, Ints]
    """The posts that have each of the queries' literals."""

    @classmethod
    def of(cls, posts: pl.DataFrame, literals: Iterable[str]) -> "TaggedBatch":
        having = {flags.name: np.flatnonzero(flags.to_numpy()) for flags in literals_in(posts, literals)}
        given = pl.col("tags").list.eval("#" + pl.element()).list.join(BREAK)
        posts = posts.select("title", "language", text=pl.concat_str("text", given, separator=BREAK, ignore_nulls=True))
        texts = pl.concat([posts["title"].rename("text"), posts["text"]])
        hashtags = fold_all(texts.str.extract_all(r"#\w+").explode().drop_nulls().unique())
        tagged = tag_posts(posts.to_arrow(), WORDS)
        tags = tagged.vocabulary.rename("tag")
        votes = language_votes(uses_of(tagged.offsets, tagged.codes, len(tags)), tags, posts["language"])
        votes = votes.select(tags[votes["word"]], "language", pl.col("n_uses").cast(pl.Int64))
        return cls(tagged, hashtags, pl.concat([tags.to_frame(), votes], how="diagonal"), having)


@dataclass(frozen=True)
class Terms:
    """Which posts have which terms. What it knows of every post is on disk, and is read a batch at a time."""

    batches: Spool[Postings]
    starts: Ints
    """The first post of each batch, and the end of the last."""
    n_terms: int
    text_keys: NDArray[np.uint64]
    forms: pl.DataFrame
    """Each folded `tag`, its `language`, `plain` spelling, `stem` and `term`, and `is_hashtag`."""
    literals: Mapping[str, Ints]
    is_kept: Flags
    """Which of the batches' posts it has. It gives and counts no others."""
    _saying: dict[str, Ints] = field(default_factory=dict)

    @classmethod
    def of(cls, posts: pl.DataFrame, literals: Iterable[str]) -> "Terms":
        return cls.joined([TaggedBatch.of(posts, literals)])

    @classmethod
    def joined(cls, batches: Iterable[TaggedBatch]) -> "Terms":
        tagged, starts, literals = Spool[Tagged](n_held=BATCHES_HELD), [0], defaultdict(list)
        votes, hashtags = list[pl.DataFrame](), list[pl.Series]()
        for batch in batches:
            if len(votes) > BATCHES_HELD and sum(map(len, votes[1:])) > len(votes[0]):
                votes = [compacted(pl.concat(votes).group_by("tag", "language", maintain_order=True).sum())]
                hashtags = [pl.concat(hashtags).unique()]
            tagged.append(batch.posts)
            votes.append(batch.votes)
            hashtags.append(batch.hashtags)
            for literal, rows in batch.literals.items():
                literals[literal].append(starts[-1] + rows)
            starts.append(starts[-1] + len(batch.posts.text_key))
        words, tags = encode((all_votes := pl.concat(votes))["tag"])
        forms = pl.DataFrame({"tag": tags, "is_hashtag": tags.is_in(pl.concat(hashtags).implode())})
        languages = elected(all_votes.with_columns(word=words).drop_nulls(), len(tags))
        forms = with_stems(forms.with_columns(language=languages))
        terms, distinct = encode(forms["stem"])
        by_hash = pl.DataFrame({"hash": tags.hash(), "term": terms}).sort("hash")

        def postings(own: Tagged) -> Postings:
            found = by_hash["term"][by_hash["hash"].search_sorted(own.vocabulary.hash())]
            used, places = np.unique(found.to_numpy(), return_inverse=True)
            return Postings.of(uses_of(own.offsets, places.astype(np.int32)[own.codes], len(used)), used)

        return cls(
            Spool(map(postings, tagged), BATCHES_HELD),
            np.array(starts),
            len(distinct),
            on_disk(pl.DataFrame({"key": own.text_key}) for own in tagged)["key"],
            forms.with_columns(term=terms),
            # Each day was searched for the literals of the collections that need it, so for all that will be asked.
            {literal: np.concatenate(parts) for literal, parts in literals.items()},
            np.broadcast_to(True, starts[-1]),
        )

    def of_posts(self, is_kept: Iterable[Flags]) -> "Terms":
        """The flags come in pieces."""
        return replace(self, is_kept=on_disk(pl.DataFrame({"flag": own}) for own in is_kept)["flag"])

    @cached_property
    def n_posts(self) -> int:
        return int(np.count_nonzero(self.is_kept))

    @cached_property
    def is_distinct(self) -> Flags:
        """False for the later copies of a text."""
        parts, key = stretches(0, len(self.is_kept)), pl.col("key")
        flags = self.of_posts(self.is_kept[part] for part in parts).is_kept
        kept = (part.start + np.flatnonzero(flags[part]) for part in parts)
        keys = (pl.DataFrame({"key": self.text_keys[rows], "row": rows}) for rows in kept)
        for own in regrouped(keys, key % (len(parts) // BATCHES_HELD + 1)):
            flags[own.filter(~key.is_first_distinct())["row"].to_numpy()] = False
        return flags

    @cached_property
    def n_texts(self) -> int:
        return int(np.count_nonzero(self.is_distinct))

    @cached_property
    def n_texts_with_each(self) -> Floats:
        counts = np.zeros(self.n_terms, np.float32)
        for batch, is_text in self.texts_besides(NO_ROWS):
            np.add.at(counts, batch.terms[np.repeat(is_text, np.diff(batch.offsets))], np.float32(1))
        return counts

    def distinct(self, rows: Ints) -> Ints:
        return rows[self.is_distinct[rows]]

    def texts_besides(self, rows: Ints) -> Iterator[tuple[Postings, Flags]]:
        """Each batch, and which of its posts are distinct and not among these."""
        for batch, own, (start, end) in zip(self.batches, self._by_batch(rows), pairwise(self.starts), strict=True):
            flags = self.is_distinct[start:end].copy()
            flags[own] = False
            yield batch, flags

    def look_up(self, words: Iterable[str]) -> None:
        """Prepares `saying`. Many words take hardly longer than one."""
        if new := sorted(set(words) - self._saying.keys()):
            terms = self.forms["term"].to_numpy()
            self._saying.update(zip(new, (terms[rows] for rows in forms_saying_each(self.forms, new)), strict=True))

    def saying(self, word: str) -> Flags:
        """The terms that are the word, or are hashtags made with it, such as #prayforboston."""
        self.look_up([word])
        is_word = np.zeros(self.n_terms, np.bool_)
        is_word[self._saying[word]] = True
        return is_word

    def has_literal(self, literal: str) -> Ints:
        return self.literals[literal][self.is_kept[self.literals[literal]]]

    def having(self, is_wanted: Flags) -> Ints:
        """The posts with any of these terms."""
        if not (self.n_posts and len(terms := np.flatnonzero(is_wanted))):
            return NO_ROWS
        rows = union(
            *(start + batch.posts_of(terms)[1] for batch, start in zip(self.batches, self.starts, strict=False))
        )
        return rows[self.is_kept[rows]]

    def count_in(self, rows: Ints, weights: Flags | Floats) -> Floats:
        """For each of these posts, the sum of its terms' weights."""
        sums = np.zeros(len(rows), np.float32)
        for places, terms in self._uses(rows):
            np.add.at(sums, places, weights[terms].astype(np.float32))
        return sums

    def posts_with_each(self, rows: Ints) -> Floats:
        counts = np.zeros(self.n_terms, np.float32)
        for _, terms in self._uses(rows):
            np.add.at(counts, terms, np.float32(1))
        return counts

    def _uses(self, rows: Ints) -> Iterator[tuple[Ints, Ints]]:
        first = 0
        for number, own in enumerate(self._by_batch(rows)):
            if len(own):
                places, terms = self.batches[number].terms_of(own)
                yield first + places, terms
                first += len(own)

    def _by_batch(self, rows: Ints) -> Iterator[Ints]:
        return map(np.subtract, np.split(rows, rows.searchsorted(self.starts[1:-1])), self.starts)

    def spelt(self, terms: Sequence[int]) -> list[str]:
        """The shortest spelling of each term."""
        if not terms:
            return []
        forms = self.forms.filter(pl.col("term").is_in(terms)).sort(
            pl.col("tag").str.len_chars(), "tag", descending=True
        )
        shortest = dict(forms.select("term", "tag").iter_rows())
        return [shortest[term] for term in terms]
