"""A page's US school grade: the mean of Flesch-Kincaid, Coleman-Liau and the Automated Readability Index."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from groundswell.stages.profiles.method.terms import SENTENCE_END
from groundswell.text.tags.stop_words import EVERYWHERE
from groundswell.text.tags.words import Words

FEWEST_WORDS = 30
# The formulas hold for English prose, in which about 40% of the words are its stop words.
LEAST_ENGLISH = 0.15
ABBREVIATION = r"^(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|Mt|Gov|Sen|Rep|Gen|Lt|Sgt|Jr|vs|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)$"
SILENT_E = r"[aeiouy].*(?:[^aeiouyl]e|[aeiouyl]le|[^aeiouytd]ed|[^aeiouyscgxzhl]es|[aeiouyl]les)$"


def reading_grades(words: Words) -> pl.Series:
    """Null for a text that is short or not in English."""
    tag = pl.col("tag")
    forms = words.forms.select(
        words=pl.any_horizontal("is_word", "is_number"),
        letters=tag.str.count_matches(r"[\p{L}\p{N}]"),
        syllables=(tag.str.count_matches("[aeiouy]+").cast(pl.Int32) - tag.str.contains(SILENT_E)).clip(1),
        english=tag.is_in(EVERYWHERE["en"].split()),
    )
    is_word = forms["words"].to_numpy()
    pieces = csr_array((np.ones(len(words.codes)), words.codes, words.offsets), (len(words.offsets) - 1, len(is_word)))
    sums = pl.DataFrame(pieces @ (forms.to_numpy() * is_word[:, None]), forms.columns, orient="row")
    length = pl.col("words") / _sentences(words, is_word)
    letters, syllables = pl.col("letters") / pl.col("words"), pl.col("syllables") / pl.col("words")
    grade = pl.mean_horizontal(
        0.39 * length + 11.8 * syllables - 15.59,
        5.88 * letters - 29.6 / length - 15.8,
        4.71 * letters + 0.5 * length - 21.43,
    )
    is_prose = (pl.col("words") >= FEWEST_WORDS) & (pl.col("english") >= LEAST_ENGLISH * pl.col("words"))
    return sums.select(grade=pl.when(is_prose).then(grade.clip(0))).to_series()


def _sentences(words: Words, is_word: np.ndarray) -> pl.Series:
    """Each page's words that are its first, or follow a full stop that ends no abbreviation."""
    spelling, codes = words.forms["spelling"], words.codes
    is_end = (spelling.str.contains(SENTENCE_END).to_numpy() & ~is_word)[codes]
    is_end[1:] &= ~spelling.str.contains(ABBREVIATION).to_numpy()[codes[:-1]]
    places = np.flatnonzero(is_word[codes])
    rows = words.rows[places]
    is_first = (np.diff(np.cumsum(is_end)[places], prepend=-1) > 0) | (np.diff(rows, prepend=-1) > 0)
    return pl.Series(np.bincount(rows[is_first], minlength=len(words.offsets) - 1))
