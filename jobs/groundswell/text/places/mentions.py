"""Finds the names in a text that may be places, and notes how each is used."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from groundswell.text.places.gazetteer import Place, dominant, gazetteer, key_of, plain
from groundswell.text.places.inflections import inflected_names
from groundswell.text.places.names import LOCATIVES

CHARACTERS_READ = 600
WELL_KNOWN_FROM = 250_000
# Links, accounts, the ending of a possessive, and an outlet's signature, as in "... - The Times of India".
NOT_NAMES = re.compile(r"https?://\S+|@\w+|['’]s\b| [-|–—](?: (?:[A-Z][\w.]*|of|the))+\s*$")
WORD_AFTER_GAP = re.compile(r"([\W_]*)([^\W_]+(?:(?:['’]|(?<=\b\w)\.(?=\w\b))[^\W_]+)*)")
# Titles leave shorter words in lower case, and so do not show which words are names.
LOWER_CASE_WORD = re.compile(r"(?<![\w#])[^\W\dA-ZÀ-ÞА-Я]{5}")
# "And" and "in" are written as part of the next word.
ARABIC_PREFIX = re.compile(r"\b([وب])(?=ال\w{3})")
ARTICLES = frozenset({"the", "la", "le"})


class Mention(NamedTuple):
    name: str
    place: Place | None
    """What it means by itself, or with the state or country that follows it."""
    is_qualified: bool
    is_located: bool
    """Whether the text says that it is a place: "in Waco", or "Waco, Texas"."""
    is_bound: bool | None
    """Whether it is part of a longer name, such as a person's or a team's. A text all in capitals cannot tell."""


def mention_finder(texts: Sequence[str]) -> Callable[[str], list[Mention]]:
    """Gives the mentions in any of these texts. Their words are stemmed together, which is much quicker."""
    inflected = inflected_names([text[:CHARACTERS_READ] for text in texts])
    return cache(lambda text: _mentions_in(text, inflected.get(text[:CHARACTERS_READ], {})))


def _mentions_in(text: str, inflected: Mapping[str, str]) -> list[Mention]:
    """A name needs a capital or a #, in a script that has capitals."""
    known, text = gazetteer(), NOT_NAMES.sub(",", text[:CHARACTERS_READ])
    text = text if text.isascii() else ARABIC_PREFIX.sub(r"\1 ", text)
    gaps, written = zip(("", ""), *WORD_AFTER_GAP.findall(text), ("", ""), strict=True)
    words = list(map(inflected.get, written, map(_key_of_written, written)))

    def is_joined(at: int) -> bool:
        return bool(gaps[at] == " " and written[at - 1][:1].isupper() and written[at][:1].isupper())

    mentions, end = [], 0
    for start in [at for at, word in enumerate(written) if word and (not word[0].islower() or gaps[at][-1:] == "#")]:
        if start < end or not (length := known.longest_at(words, start)):
            continue
        end = start + length
        name = " ".join(words[start:end])
        if len(name) <= 3 and not written[start].isupper():
            continue
        following = " ".join(words[end : end + (known.longest_at(words, end) or 1)])
        # In a title, "On" is a word and not Ontario.
        may_qualify = written[end].isupper() or (written[end][:1].isupper() and following in known.names)
        inside = dominant(known.inside(name, following)) if may_qualify else None
        place = inside or known.meant_by(name)
        shows_names = LOWER_CASE_WORD.search(text)
        # As in Bank of England.
        is_owner = written[start - 1] == "of" and written[start - 2][:1].isupper()
        is_bound = (is_joined(start) or is_joined(end) or is_owner) if shows_names else None
        before = written[start - 2 if written[start - 1] in ARTICLES else start - 1]
        # "In Taylor Swift" names no town, though "at the Boston Marathon" does.
        is_located = (before if shows_names and start > 2 else before.lower()) in LOCATIVES and (
            not is_bound or is_well_known(name, place)
        )
        mentions.append(Mention(name, place, bool(inside), bool(inside) or is_located, is_bound))
    return mentions


@lru_cache(50_000)
def _key_of_written(word: str) -> str:
    return key_of(word if word.isascii() and word.isalnum() else plain(word))


def is_well_known(name: str, place: Place | None) -> bool:
    """A smaller town's one word is usually someone's name too, and a translation may be "White House"."""
    if place is None or name in gazetteer().translated:
        return False
    return not place.is_town or place.population >= WELL_KNOWN_FROM or " " in name
