"""Finds a query's phrases, numbers and stop words in the texts themselves, since a post's terms leave them out."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import polars as pl

from groundswell.text.queries.query import ANY_YEAR, MARK, YEAR
from groundswell.text.queries.word_forms import ANYWHERE_FROM, forms_saying, with_stems
from groundswell.text.tags.arrays import Flags, Ints
from groundswell.text.tags.folding import plain
from groundswell.text.tags.languages import uses_of, word_languages
from groundswell.text.tags.stop_words import stop_words
from groundswell.text.tags.words import IS_SAID, split_words

NUMBER = re.compile(r"[\d.,:]+")
SENTENCE_END = "[.!?。]"
# A full stop after St or Dr ends no sentence.
LONGEST_ABBREVIATION = 2
MOST_RUN_TOGETHER, MOST_MARKS = 8, 3


class Finder:
    """Counts words and phrases in texts that `split_words` has cut into these forms, which may have a `language`."""

    def __init__(self, forms: pl.DataFrame) -> None:
        self.forms = forms
        self._saying: dict[tuple[str, ...], Flags] = {}

    def count(self, phrase: str, offsets: Ints, codes: Ints) -> Ints:
        """How often each text has the words in order, apart or run together, as in "New York" and #NewYorkFlood."""
        words = [word for word in phrase.split() if word != MARK]
        # For each number of words: the pieces at which a match of so many words begins, and the pieces after it.
        nothing: Ints = np.empty((2, 0), np.int64)
        matches = [nothing]
        for end in range(1, len(words) + 1):
            parts = [nothing]
            for start in range(max(end - MOST_RUN_TOGETHER, 0), end):
                if start == 0:
                    first = np.flatnonzero(self._forms_of(tuple(words[:end]))[codes])
                    parts.append(np.stack([first, first + 1]))
                elif matches[start].size:
                    parts.append(_extended(matches[start], self._forms_of(tuple(words[start:end])), codes))
            found = np.hstack(parts)
            if end < len(words):
                gaps, further = self._gaps(phrase, *words[end - 1 : end + 1]), found
                for _ in range(MOST_MARKS):
                    further = _extended(further, gaps, codes)
                    found = np.hstack([found, further])
            matches.append(np.unique(found, axis=1) if len(words) > 1 else found)
        first_rows, last_rows = np.searchsorted(offsets, matches[-1] - [[0], [1]], side="right") - 1
        return np.bincount(first_rows[first_rows == last_rows], minlength=len(offsets) - 1)

    @cached_property
    def _stemmed(self) -> pl.DataFrame:
        return with_stems(self.forms)

    @cached_property
    def _marks(self) -> pl.Series:
        """The punctuation of each form, or null for a word or a number."""
        is_mark = ~IS_SAID
        return self.forms.select(pl.when(is_mark).then("spelling")).to_series()

    def _gaps(self, phrase: str, before: str, after: str) -> Flags:
        """The punctuation that may stand between two words. 9/11 is one thing, but "9, 11" are two."""
        is_numeric = NUMBER.fullmatch(before + after)
        if f"{before} {MARK} {after}" in phrase or (len(before) <= LONGEST_ABBREVIATION and not is_numeric):
            is_gap = self._marks.is_not_null()
        elif is_numeric:
            is_gap = self._marks == "/"
        else:
            is_gap = ~self._marks.str.contains(SENTENCE_END)
        return is_gap.fill_null(False).to_numpy()

    def _forms_of(self, words: tuple[str, ...]) -> Flags:
        if words not in self._saying:
            self._saying[words] = self._run_together(words)
        return self._saying[words]

    def _run_together(self, words: tuple[str, ...]) -> Flags:
        tags, joined = self.forms["tag"], "".join(words)
        if joined == ANY_YEAR or NUMBER.fullmatch(joined):
            # 447 is in AF447, but not in 1447 or 447.5. 9/11 is also written 9.11, but 911 is another number.
            body = YEAR if joined == ANY_YEAR else r"\.".join(map(pl.escape_regex, words))
            return tags.str.contains(rf"(?:^|[^\d.,]){body}(?:$|[^\d.,])").to_numpy()
        if pl.Series(words).is_in(stop_words().implode()).all():
            bare = plain(pl.concat([tags, pl.Series([joined])])).str.replace_all("[.']", "")
            return bare.head(-1).is_in([bare.item(-1)]).to_numpy()
        is_said = forms_saying(self._stemmed, joined)
        if len(words) > 1 and len(joined) >= ANYWHERE_FROM:
            is_said |= tags.str.starts_with(joined).to_numpy()
        return is_said


def _extended(matches: Ints, is_wanted: Flags, codes: Ints) -> Ints:
    """The matches whose next piece is wanted, with that piece."""
    matches = matches[:, matches[1] < len(codes)]
    first, after = matches[:, is_wanted[codes[matches[1]]]]
    return np.stack([first, after + 1])


def finder_of(texts: pl.Series) -> Callable[[str], Flags]:
    """Tells which of the texts have a word or phrase."""
    words = split_words(texts.fill_null(""))
    languages = word_languages(uses_of(words.offsets, words.codes, words.forms.height), words.forms["tag"])
    finder = Finder(words.forms.with_columns(language=languages))
    return lambda phrase: finder.count(phrase, words.offsets, words.codes) > 0


def found_in(texts: pl.Series, phrases: Iterable[str]) -> dict[str, Flags]:
    has = finder_of(texts)
    return {phrase: has(phrase) for phrase in phrases}


def literals_in(posts: pl.DataFrame, literals: Iterable[str]) -> pl.DataFrame:
    """A column of flags for each literal and for `ANY_YEAR`. Without literals, nothing is read."""
    if not (names := sorted(literals)):
        return pl.DataFrame()
    # A phrase does not run on from the title into the text, or from one tag into the next.
    texts = posts.select(text=pl.concat_list("title", "text", pl.col("tags").fill_null([])))
    fields = texts.with_row_index("post").explode("text")
    flags = fields.select("post").hstack(pl.DataFrame(found_in(fields["text"], [*names, ANY_YEAR])))
    return flags.group_by("post", maintain_order=True).agg(pl.all().any()).drop("post")
