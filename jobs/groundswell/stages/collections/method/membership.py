"""Decides which posts belong to a collection, and why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress

import numpy as np
import polars as pl

from groundswell.stages.collections.method.postings import NO_ROWS, are_among, common, union, without
from groundswell.stages.collections.method.terms import Terms
from groundswell.stages.collections.method.vocabulary import (
    learnt_terms,
    needs_no_year,
    sufficient_words,
    telling_terms,
)
from groundswell.text.queries.query import ANY_YEAR, Query, words_of
from groundswell.text.tags.arrays import Flags, Ints

# A long text has some learnt word by chance, so it needs one for each this many terms.
TERMS_A_MARK = 50
MARKS_OF_A_VOICE = 2
DEEPEST_REPLY = 50
REASONS = ["event", "query", "vocabulary", "area", "voice", "reply", "stream"]


@dataclass(frozen=True)
class Membership:
    rows: Ints
    reasons: Ints
    """For each of `rows`, a place in REASONS."""
    vocabulary: dict[str, int]
    """Each learnt word, and the members that have it."""

    @classmethod
    def of(cls, rows: Ints, reasons: Mapping[str, Ints]) -> "Membership":
        """Each row gets the first of the reasons that has it."""
        firsts = np.stack([are_among(rows, own) for own in reasons.values()]).argmax(axis=0)
        return cls(rows, np.array(list(map(REASONS.index, reasons)), np.uint8)[firsts], {})


@dataclass(frozen=True)
class Circumstances:
    """What is known of the posts besides their words."""

    replies_to: Callable[[Ints], Ints]
    is_tracked: Flags
    """For each post: the event has had the chance to take it, so its words alone do not admit it."""
    of_event: Ints
    in_area: Ints
    in_threads: Ints
    """They were fetched as replies to members."""
    by_voices: Ints
    """Their authors were tracked for the collection."""


def asked_words(query: Query) -> set[str]:
    asked = {word for words in (*query.alternatives, *query.excluded) for word in query.terms_of(words)}
    # Half of a phrase is never learnt.
    return asked | {word for phrase in query.literals for word in words_of(phrase)}


class _Said:
    """Which posts say which parts of a query."""

    def __init__(self, terms: Terms, query: Query) -> None:
        self.terms, self.query = terms, query
        self.saying = {word: terms.saying(word) for word in asked_words(query)}
        self.has = {word: terms.having(is_word) for word, is_word in self.saying.items()}
        self.has |= {word: terms.has_literal(word) for word in query.literals}
        self.excluded = union(*map(self._all, query.excluded))

    def alternative(self, words: tuple[str, ...]) -> Ints:
        has_all = self._all(words)
        if self.query.may_omit_year(words):
            has_all = union(has_all, without(self._all(self.query.undated(words)), self.terms.has_literal(ANY_YEAR)))
        return self.allowed(has_all)

    def allowed(self, *sets: Ints) -> Ints:
        return without(union(*sets), self.excluded)

    def _all(self, words: tuple[str, ...]) -> Ints:
        has_all = reduce(common, (self.has[word] for word in words))
        if 0 < len(self.query.terms_of(words)) < len(words):
            # Run together, as in #Euro2024.
            return union(has_all, self.terms.having(self.terms.saying("".join(words).replace(" ", ""))))
        return has_all


def members(terms: Terms, query: Query, known: Circumstances, earlier: Terms) -> Membership:
    """`earlier` has posts from just before the collection began, if there are any."""
    said = _Said(terms, query)
    is_query = reduce(np.logical_or, said.saying.values(), np.zeros(terms.n_terms, np.bool_))
    has_all = has_any = has_enough = NO_ROWS
    for words in query.alternatives:
        has_all = union(has_all, whole := said.alternative(words))
        # Whoever writes a phrase insists on it, so no other word is enough without it.
        if phrases := query.phrases_of(words):
            has_any = said.allowed(has_any, *(said.has[phrase] for phrase in phrases))
            continue
        # A number or a stop word means nothing alone.
        if not (own := query.terms_of(words)):
            continue
        has_word = [said.allowed(said.has[word]) for word in own]
        has_any = union(has_any, *has_word)
        counts = np.array([len(earlier.having(said.saying[word])) for word in own], np.float32)
        usual_shares = (counts + 1) / (earlier.n_posts + 1)
        is_sufficient = sufficient_words(terms, has_word, usual_shares, union(whole, known.of_event), is_query)
        if len(own) == len(query.undated(words)) == 1 < len(words):
            is_sufficient |= needs_no_year(terms, len(has_word[0]), len(whole), counts[0] / (earlier.n_posts + 1))
        has_enough = union(has_enough, *compress(has_word, is_sufficient))
    is_learnt = learnt_terms(terms, said.allowed(has_all, has_enough, known.of_event), is_query)

    def marked(rows: Ints, is_mark: Flags, times: int, with_one_more: Ints = NO_ROWS) -> Ints:
        n_needed = np.ceil(terms.count_in(rows, np.ones_like(is_mark)) / TERMS_A_MARK).clip(1)
        return rows[np.flatnonzero(terms.count_in(rows, is_mark) + are_among(rows, with_one_more) >= times * n_needed)]

    worded = marked(union(has_enough, terms.having(is_learnt)), is_learnt, 1, has_enough)
    reasons = {
        "event": known.of_event,
        "query": has_all[~known.is_tracked[has_all]],
        "vocabulary": worded[~known.is_tracked[worded]],
        "area": common(has_any, known.in_area),
    }
    if len(known.by_voices):
        is_telling = telling_terms(terms, said.allowed(*reasons.values())) | is_query
        reasons["voice"] = marked(known.by_voices, is_telling, MARKS_OF_A_VOICE)
    rows = said.allowed(*reasons.values(), known.in_threads)
    rows = with_replies(rows, lambda newest: said.allowed(known.replies_to(newest)))
    learnt = np.flatnonzero(is_learnt)
    n_uses = terms.posts_with_each(rows)[learnt].astype(int).tolist() if len(learnt) else []
    vocabulary = dict(zip(terms.spelt(learnt.tolist()), n_uses, strict=True))
    return replace(Membership.of(rows, reasons | {"reply": rows}), vocabulary=vocabulary)


def event_members(known: Circumstances) -> Membership:
    """What `members` gives where every post is tracked and no author is, without reading a word."""
    rows = with_replies(union(known.of_event, known.in_threads), known.replies_to)
    return Membership.of(rows, {"event": known.of_event, "reply": rows})


def say_query(texts: pl.DataFrame, query: Query) -> Flags:
    """Which of these rows of `title` and `text` have all the words of an alternative, and none that is excluded."""
    posts = texts.with_columns(tags=pl.lit(None, pl.List(pl.String)), language=pl.lit(None, pl.String))
    said = _Said(Terms.of(posts, query.literals), query)
    return are_among(np.arange(texts.height), union(*map(said.alternative, query.alternatives)))


def with_replies(rows: Ints, replies_to: Callable[[Ints], Ints]) -> Ints:
    """The posts and all that descends from them."""
    newest = rows
    for _ in range(DEEPEST_REPLY):
        if not len(newest := without(replies_to(newest), rows)):
            break
        rows = union(rows, newest)
    return rows
