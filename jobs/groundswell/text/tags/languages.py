"""Tells the language of many short texts at once.

This is naive Bayes over three-letter sequences, with langdetect's counts. langdetect itself reads 440 texts a second.
"""

import json
from functools import cache, partial
from importlib.util import find_spec
from io import BytesIO
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from groundswell.hashing import digest
from groundswell.text.tags.arrays import Ints, encode, number, offsets_of, renumber
from groundswell.text.tags.words import Words, split_words
from groundswell.user_cache import built_once

PROFILES = Path(find_spec("langdetect").origin).with_name("profiles")  # type: ignore[arg-type, union-attr]
# Those with a stemmer, and a few without, which would otherwise be taken for one of them. English wins a tie.
_STEMMED = "en ar ca cs da de el es et fa fi fr hi hr hu id it lt ne nl no pl pt ro ru sv sw tl tr vi"
STEMMED = tuple(_STEMMED.split())
# Words in these scripts are not cut at spaces, and the script says enough. Japanese is also written in Han.
BY_SCRIPT = {"ja": r"\p{Hiragana}|\p{Katakana}", "ko": r"\p{Hangul}", "zh": r"\p{Han}", "th": r"\p{Thai}"}
SAME_AS = {"nb": "no", "nn": "no", "in": "id"}
UNKNOWN = ["und", "mul", "zxx"]
# The profiles leave out sequences that are rarer than about this.
RAREST = 2e-5
# The logarithm of the odds that a guess needs. They are high, because sequences overlap and names mislead.
SURE_FROM = 8
MOST_PAIRS = 30_000_000


def uses_of(offsets: Ints, codes: Ints, n_words: int) -> csr_array:
    """Texts by words, where text i has the words `codes[offsets[i]:offsets[i + 1]]`."""
    # SciPy would widen every code to the type of the offsets.
    offsets = offsets.astype(np.int32) if len(codes) < 2**31 else offsets
    return csr_array((np.ones(len(codes), np.float32), codes, offsets), (len(offsets) - 1, n_words))


def language_codes(declared: pl.Series) -> pl.Series:
    """pt-BR is pt, and nb is no. What names no language is null."""
    code = declared.cast(pl.String).str.to_lowercase().str.extract(r"^\s*([a-z]{2,3})(?:$|[-_\s])")
    return code.replace(SAME_AS | dict.fromkeys(UNKNOWN))


def sure_languages(texts: pl.Series) -> pl.Series:
    """Each text's language among the fifty or so that langdetect knows, or null where no one stands out."""
    words, names = split_words(texts), sorted(path.name for path in PROFILES.iterdir())
    names = [name for name in names if name[:2] not in BY_SCRIPT]
    uses = uses_of(words.offsets, words.codes, words.forms.height)
    scores = _scores(uses, words.forms["tag"], tuple(names))
    best, (second, first) = scores.argmax(axis=1), np.sort(scores, axis=1)[:, -2:].T
    guess = pl.when(pl.Series(first - second >= SURE_FROM)).then(pl.Series(names).gather(best))
    scripts = [pl.when(texts.str.count_matches(own) > 1).then(pl.lit(name)) for name, own in BY_SCRIPT.items()]
    return pl.select(language=pl.coalesce(*scripts, guess)).to_series()


def text_languages(uses: csr_array, words: pl.Series, declared: pl.Series | None = None) -> pl.Series:
    """The language to stem each text in: the one that it declares, or else a guess from its own folded `words`.

    The guess is English unless another language is much likelier.
    """
    if declared is None:
        return _guessed(uses, words)
    code = language_codes(declared)
    unknown = code.is_null().arg_true()
    return code.scatter(unknown, _guessed(uses[unknown.to_numpy()], words)) if len(unknown) else code


def languages_of(texts: pl.Series) -> pl.Series:
    """The language to stem each text in, where none is declared."""
    words = split_words(texts)
    return text_languages(uses_of(words.offsets, words.codes, words.forms.height), words.forms["tag"])


def by_language(words: Words, declared: pl.Series | None = None) -> Words:
    """The same pieces, with a form for each `language` in whose texts it is used."""
    n_forms, uses = words.forms.height, uses_of(words.offsets, words.codes, words.forms.height)
    languages, names = encode(text_languages(uses, words.forms["tag"], declared))
    pairs = np.repeat(languages.astype(np.int64) * n_forms, np.diff(words.offsets)) + words.codes
    # Posts may declare thousands of languages, and a table of all the pairs would then be too large.
    used: Ints
    if len(names) * n_forms > MOST_PAIRS:
        used, pairs = np.unique(pairs, return_inverse=True)
    else:
        used = next(renumber(pairs, [0, len(pairs)], len(names) * n_forms))
    language, form = np.divmod(used, max(n_forms, 1))
    return Words(words.offsets, pairs.astype(np.int32), words.forms[form].with_columns(language=names.gather(language)))


def language_votes(uses: csr_array, words: pl.Series, declared: pl.Series | None = None) -> pl.DataFrame:
    """`word`, which is a row of `words`, a `language`, and the word's `n_uses` in texts of that language."""
    votes, names = _votes(uses, text_languages(uses, words, declared))
    found = votes.tocoo()
    return pl.DataFrame({"word": found.col, "language": names.gather(found.row), "n_uses": found.data})


def elected(votes: pl.DataFrame, n_words: int) -> pl.Series:
    """For each word, the language with most votes, or null."""
    codes, names = _in_order(votes["language"])
    totals = csr_array((votes["n_uses"].to_numpy(), (codes, votes["word"].to_numpy())), (len(names) - 1, n_words))
    return names.gather(_winners(totals))


def word_languages(uses: csr_array, words: pl.Series, declared: pl.Series | None = None) -> pl.Series:
    """For each word, the language of most texts that use it. So a name keeps one stem in all of them."""
    winners, names = voted_languages(uses, text_languages(uses, words, declared))
    return names.gather(winners)


def voted_languages(uses: csr_array, of_texts: pl.Series) -> tuple[Ints, pl.Series]:
    """The same from each text's language: a place for each word, and the languages in order, with null last."""
    votes, names = _votes(uses, of_texts)
    return _winners(votes), names


def _votes(uses: csr_array, of_texts: pl.Series) -> tuple[csr_array, pl.Series]:
    codes, names = _in_order(of_texts)
    return uses_of(np.arange(len(codes) + 1), codes, len(names) - 1).T.tocsr() @ uses, names


def _in_order(languages: pl.Series) -> tuple[Ints, pl.Series]:
    codes, distinct = encode(languages)
    names = distinct.to_list()
    return np.argsort(np.argsort(names))[codes], pl.Series([*sorted(names), None], dtype=pl.String)


def _winners(votes: csr_array) -> Ints:
    """From languages by words. The first in the alphabet wins a tie."""
    best, most = np.full(votes.shape[1], votes.shape[0]), np.zeros(votes.shape[1], votes.dtype)
    for language, (start, end) in enumerate(pairwise(votes.indptr)):
        words, counts = votes.indices[start:end], votes.data[start:end]
        wins = counts > most[words]
        best[words[wins]], most[words[wins]] = language, counts[wins]
    return best


def _guessed(uses: csr_array, words: pl.Series) -> pl.Series:
    scores = _scores(uses, words, STEMMED)
    scores[:, 0] = SURE_FROM
    return pl.Series(STEMMED).gather(scores.argmax(axis=1))


def _scores(uses: csr_array, words: pl.Series, languages: tuple[str, ...]) -> NDArray[np.float32]:
    """Texts by languages: the logarithm of the odds against the first language."""
    known, odds = _profiles(languages)
    codes, words = encode(words.fill_null(""))
    uses = csr_array((uses.data, codes[uses.indices], uses.indptr), (uses.shape[0], len(words)))
    # langdetect's profiles have these letters in place of the Persian and Romanian ones.
    padded = (" " + words + " ").str.replace_many({"ی": "ي", "ș": "ş", "ț": "ţ"})
    keys = _sequences(padded.str.join("").item() + "  ")
    repeats, firsts = number(keys)
    places = np.searchsorted(known, keys[firsts]).clip(max=len(known) - 1)[repeats]
    is_known = known[places] == keys
    offsets = offsets_of(is_known)[offsets_of(padded.str.len_chars().to_numpy())]
    sequences = uses_of(offsets, places[is_known], len(known))
    # Whole numbers add up to the same in any order.
    return np.asarray(uses @ (sequences @ odds).round())


def _sequences(text: str) -> NDArray[np.int64]:
    """A number for the three characters at each place."""
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.int64)
    return points[:-2] << 42 | points[1:-1] << 21 | points[2:]


@cache
def _profiles(languages: tuple[str, ...]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The known sequences in order, and those by languages: the logarithm of the odds against the first language."""
    files = [PROFILES / language for language in languages]
    name = f"languages-{digest([(file.name, file.stat().st_size) for file in files])}"
    saved = BytesIO(built_once(name, partial(_saved_profiles, files), __name__))
    return np.load(saved), np.load(saved)


def _saved_profiles(files: list[Path]) -> bytes:
    keys, shares = [], []
    for file in files:
        profile = json.loads(file.read_bytes())
        counts = {text: count for text, count in profile["freq"].items() if len(text) == len(text.lower()) == 3}
        keys.append(_sequences("".join(map(str.lower, counts)))[::3])
        shares.append(np.array(list(counts.values())) / profile["n_words"][2])
    known, saved = np.unique(np.concatenate(keys)), BytesIO()
    found = [np.bincount(known.searchsorted(own), share, len(known)) for own, share in zip(keys, shares, strict=True)]
    likelihoods = np.log(np.array(found) + RAREST)
    np.save(saved, known)
    np.save(saved, (likelihoods - likelihoods[0]).T.astype(np.float32, order="C"))
    return saved.getvalue()
