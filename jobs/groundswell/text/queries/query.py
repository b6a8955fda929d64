"""A query: words and quoted phrases that must all be there, `OR` between alternatives, and `NOT` to keep texts out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

import polars as pl

from groundswell.config.tags import TagSettings
from groundswell.errors import InputError
from groundswell.text.queries.syntax import parsed
from groundswell.text.tags import spellings
from groundswell.text.tags.words import IS_SAID, split_words

WORDS = TagSettings(kinds=("hashtag", "word"), max_per_post=1_000)
LONGEST = 500
# These join a name's words, even in a title with capitals.
_JOINING = "a an and at av by de e en for from i in o och of og on på the to with y"
JOINING = frozenset(_JOINING.split())
# Stop words that are names, even when typed without a capital.
NAMING = {"eu", "may", "one", "us", "who", "will"}
JOINED_NUMBERS = re.compile(r"(?<![\w.,:])\d+(?:[/-]\d+)+(?!\w)")
QUOTED = re.compile('"[^"]*"')
MARK = "."
YEAR, ANY_YEAR = "(?:19|20)[0-9]{2}", "<year>"
# With this many words besides, a query names its event without the year.
WORDS_OF_A_NAME = 2
Pieces = list[tuple[str, str, bool]]
"""Each one's spelling and tag, and whether it is a word or number and not a mark."""


@dataclass(frozen=True)
class Query:
    alternatives: tuple[tuple[str, ...], ...]
    excluded: tuple[tuple[str, ...], ...]
    """A post with all the words of any of these stays out."""
    literals: frozenset[str]
    """What is no term of a post: a phrase, a number, or a stop word that is part of a name."""

    @classmethod
    def of(cls, text: str) -> "Query":
        return cls.of_all([text])[text]

    @classmethod
    def of_all(cls, texts: Iterable[str]) -> dict[str, "Query"]:
        """Many take hardly longer than one."""
        memos = {text: _memo(text) for text in texts}
        new = {text: parsed(text) for text, memo in memos.items() if not memo}
        asked = _asked({part for sides in new.values() for side in sides for part in side})
        for text, sides in new.items():
            wanted, unwanted = ([asked[part] for part in side if asked[part]] for side in sides)
            literals = frozenset(word for words in wanted + unwanted for word in words if words[word])
            memos[text].append(cls(tuple(map(tuple, wanted)), tuple(map(tuple, unwanted)), literals))
        return {text: memo[0] for text, memo in memos.items()}

    def terms_of(self, words: Sequence[str]) -> list[str]:
        return [word for word in words if word not in self.literals]

    def phrases_of(self, words: Sequence[str]) -> list[str]:
        return [word for word in words if " " in word]

    def undated(self, words: Sequence[str]) -> tuple[str, ...]:
        return tuple(word for word in words if not re.fullmatch(YEAR, word))

    def may_omit_year(self, words: Sequence[str]) -> bool:
        """People seldom write the year of what is happening, so only another year speaks against a text."""
        undated = self.undated(words)
        return len(undated) < len(words) and len(" ".join(undated).split()) >= WORDS_OF_A_NAME


def checked_query(text: str) -> str:
    if len(text) > LONGEST:
        raise InputError(f"The query is longer than {LONGEST} characters.")
    if re.search("[\ud800-\udfff]", text):
        raise InputError("The query is not UTF-8 text. Check the terminal's encoding.")
    if not Query.of(text).alternatives:
        raise InputError(f"The query '{text}' has no word to look for. Common words and exclusions are not enough.")
    return " ".join(text.split())


def phrases(text: str) -> list[str]:
    """Each alternative as written, which is what a search service is asked."""
    return [" ".join(part.split()) for part in parsed(text)[0]]


@lru_cache(maxsize=4096)
def _memo(_text: str) -> list[Query]:
    """Holds the text's query once it has been read."""
    return []


def _asked(parts: set[str]) -> dict[str, dict[str, bool]]:
    """For each part, the words and phrases that count, and whether each is a literal."""
    quoted = [each for part in parts for each in QUOTED.findall(part)]
    joined = dict(zip(quoted, map(_phrase, _pieces_of(quoted)), strict=True))
    whole = {each: phrase for each, phrase in joined.items() if " " in phrase}
    loose = [QUOTED.sub(lambda found: " " if found[0] in whole else found[0], part) for part in parts]
    return {
        part: {whole[each]: True for each in QUOTED.findall(part) if each in whole} | words
        for part, words in zip(parts, map(_loose_words, loose, _terms_of(loose), _pieces_of(loose)), strict=True)
    }


def _pieces_of(texts: list[str]) -> list[Pieces]:
    if not texts:
        return []
    split = split_words(pl.Series(texts))
    pieces = split.forms[split.codes].select("spelling", "tag", IS_SAID).rows()
    return [pieces[start:end] for start, end in pairwise(split.offsets)]


def _phrase(pieces: Pieces) -> str:
    """Its folded words with spaces between them, and `MARK` for any punctuation."""
    tags = (tag if is_said else MARK for _, tag, is_said in pieces)
    return f" {MARK} ".join(" ".join(run) for is_mark, run in groupby(tags, MARK.__eq__) if not is_mark)


def _loose_words(phrase: str, terms: tuple[str, ...], pieces: Pieces) -> dict[str, bool]:
    """The words that count, in order, and whether each is a literal."""
    said = [(spelling, tag) for spelling, tag, is_said in pieces if is_said]
    tags = [tag for _, tag in said]
    if not terms:
        # "The Who" and "9/11" are names only as a whole.
        return {} if JOINING.issuperset(tags) else {" ".join(tags): True}
    words = {
        tag: tag not in terms
        for place, (spelling, tag) in enumerate(said, 1)
        if tag in terms or _is_naming(spelling, tag, is_last=place == len(tags))
    }
    for numbers in (re.split("[/-]", joined) for joined in JOINED_NUMBERS.findall(phrase)):
        words = {word: flag for word, flag in words.items() if word not in numbers} | {" ".join(numbers): True}
    return words


def _is_naming(spelling: str, tag: str, *, is_last: bool) -> bool:
    if tag in JOINING:
        return is_last and spelling[0].isupper()
    return spelling[0].isupper() or tag[:1].isdigit() or tag in NAMING or (len(tag) == 1 and tag.isascii())


@lru_cache(maxsize=4096)
def words_of(text: str) -> tuple[str, ...]:
    return _terms_of([text])[0]


def _terms_of(texts: list[str]) -> list[tuple[str, ...]]:
    if not texts:
        return []
    posts = pl.DataFrame({"title": None, "text": texts, "language": None}).cast(pl.String)
    terms = dict(spellings(posts.to_arrow(), WORDS).group_by("row").agg("tag").iter_rows())
    return [tuple(tag for tag in dict.fromkeys(terms.get(row, ())) if tag not in JOINING) for row in range(len(texts))]
