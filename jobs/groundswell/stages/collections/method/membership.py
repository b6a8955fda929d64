"""Decides which posts belong to a collection, and why."""

from dataclasses import dataclass

import numpy as np
import polars as pl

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
REASONS = ["event", "query", "vocabulary", "area", "voice", "reply"]


@dataclass(frozen=True)
class Membership:
    rows: Ints
    matched_by: pl.Series
    """The reason for each of `rows`."""
    vocabulary: dict[str, int]
    """Each learnt word, and the members that have it."""


@dataclass(frozen=True)
class Circumstances:
    """What is known of each post besides its words."""

    is_events: Flags
    """It is one of the event's posts."""
    is_tracked: Flags
    """The event has had the chance to take it, so its words alone do not admit it."""
    is_in_area: Flags
    is_in_thread: Flags
    """It was fetched as a reply to a member."""
    parents: Ints
    """The row that it answers, or -1."""
    is_by_voice: Flags | None = None
    """Its author was tracked for the collection."""


class _Said:
    """Which posts say which parts of a query."""

    def __init__(self, terms: Terms, query: Query) -> None:
        self.terms, self.query = terms, query
        asked = {word for words in (*query.alternatives, *query.excluded) for word in query.terms_of(words)}
        # Half of a phrase is never learnt.
        asked |= {word for phrase in query.literals for word in words_of(phrase)}
        self.saying = {word: terms.saying(word) for word in asked}
        self.has = {word: terms.count_in_posts(is_word) > 0 for word, is_word in self.saying.items()}
        self.has |= {word: terms.literals[word].to_numpy() for word in query.literals}

    def alternative(self, words: tuple[str, ...]) -> Flags:
        has_all = self._all(words)
        if self.query.may_omit_year(words):
            has_all |= self._all(self.query.undated(words)) & ~self.terms.literals[ANY_YEAR].to_numpy()
        return has_all

    def exclusion(self) -> Flags:
        return _any([self._all(words) for words in self.query.excluded], self.terms.matrix.shape[0])

    def _all(self, words: tuple[str, ...]) -> Flags:
        has_all: Flags = np.logical_and.reduce([self.has[word] for word in words])
        if 0 < len(self.query.terms_of(words)) < len(words):
            # Run together, as in #Euro2024.
            has_all |= self.terms.count_in_posts(self.terms.saying("".join(words).replace(" ", ""))) > 0
        return has_all


def members(terms: Terms, query: Query, known: Circumstances, earlier: Terms) -> Membership:
    """`earlier` has posts from just before the collection began, if there are any."""
    n_posts, n_terms = terms.matrix.shape
    said = _Said(terms, query)
    is_query = _any(list(said.saying.values()), n_terms)
    is_allowed = ~said.exclusion()
    has_all, has_any, has_enough = np.zeros((3, n_posts), np.bool_)
    for words in query.alternatives:
        is_whole = said.alternative(words) & is_allowed
        has_all |= is_whole
        # Whoever writes a phrase insists on it, so no other word is enough without it.
        if phrases := query.phrases_of(words):
            has_any |= _any([said.has[phrase] for phrase in phrases], n_posts) & is_allowed
            continue
        # A number or a stop word means nothing alone.
        if not (own := query.terms_of(words)):
            continue
        has_word = np.stack([said.has[word] & is_allowed for word in own], axis=1)
        has_any |= has_word.any(axis=1)
        counts = np.array([(earlier.count_in_posts(said.saying[word]) > 0).sum() for word in own], np.float32)
        usual_shares = (counts + 1) / (earlier.matrix.shape[0] + 1)
        is_sufficient = sufficient_words(terms, has_word, usual_shares, is_whole | known.is_events, is_query)
        if len(own) == len(query.undated(words)) == 1 < len(words):
            is_sufficient |= needs_no_year(has_word[:, 0], is_whole, counts[0] / (earlier.matrix.shape[0] + 1))
        has_enough |= has_word[:, is_sufficient].any(axis=1)
    length = np.diff(terms.matrix.indptr)
    is_learnt = learnt_terms(terms, (has_all | has_enough | known.is_events) & is_allowed, is_query)
    n_marks = terms.count_in_posts(is_learnt) + has_enough
    n_needed = np.ceil(length / TERMS_A_MARK).clip(1)
    reasons = [
        known.is_events,
        has_all & ~known.is_tracked,
        (n_marks >= n_needed) & ~known.is_tracked,
        has_any & known.is_in_area,
    ]
    is_voiced = np.zeros(n_posts, np.bool_)
    if known.is_by_voice is not None:
        is_telling = telling_terms(terms, _any(reasons, n_posts) & is_allowed) | is_query
        is_voiced = known.is_by_voice & (terms.count_in_posts(is_telling) >= MARKS_OF_A_VOICE * n_needed)
    reasons.append(is_voiced)
    is_member = _any([*reasons, known.is_in_thread], n_posts) & is_allowed
    is_member = with_replies(is_member, np.where(is_allowed, known.parents, -1))
    rows = np.flatnonzero(is_member)
    first_reason = np.stack([reason[rows] for reason in (*reasons, is_member)]).argmax(axis=0)
    learnt = np.flatnonzero(is_learnt)
    counts = terms.matrix[rows][:, learnt].sum(axis=0).astype(int).tolist()
    vocabulary = dict(zip(terms.spelt(learnt.tolist()), counts, strict=True))
    return Membership(rows, pl.Series("matched_by", REASONS).gather(first_reason), vocabulary)


def event_members(known: Circumstances) -> Membership:
    """What `members` gives where every post is tracked and no author is, without reading a word."""
    rows = np.flatnonzero(with_replies(known.is_events | known.is_in_thread, known.parents))
    return Membership(rows, pl.Series("matched_by", np.where(known.is_events[rows], "event", "reply"), pl.String), {})


def say_query(texts: pl.DataFrame, query: Query) -> Flags:
    """Which of these rows of `title` and `text` have all the words of an alternative, and none that is excluded."""
    posts = texts.with_columns(tags=pl.lit(None, pl.List(pl.String)), language=pl.lit(None, pl.String))
    said = _Said(Terms.of(posts, query.literals), query)
    return _any(list(map(said.alternative, query.alternatives)), texts.height) & ~said.exclusion()


def _any(flags: list[Flags], size: int) -> Flags:
    found: Flags = np.logical_or.reduce([np.zeros(size, np.bool_), *flags])
    return found


def with_replies(is_member: Flags, parents: Ints) -> Flags:
    """The members and all that descends from them."""
    is_member = is_member.copy()
    waiting = np.flatnonzero((parents >= 0) & ~is_member)
    for _ in range(DEEPEST_REPLY):
        joins = is_member[parents[waiting]]
        if not joins.any():
            break
        is_member[waiting[joins]] = True
        waiting = waiting[~joins]
    return is_member
