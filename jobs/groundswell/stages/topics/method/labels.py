"""Names topics for people, in the words of their typical posts."""

from itertools import islice
from typing import NamedTuple

import polars as pl
import pyarrow as pa

from groundswell.config.tags import TagSettings
from groundswell.text.tags import spellings
from groundswell.text.tags.words import PAIRED

ENOUGH_WORDS, MOST_WORDS = 3, 6
# Chinese or Thai text is tagged by overlapping pairs of characters, so a phrase has more links there.
LONGEST_PHRASE, LONGEST_RUN = 4, 11
LETTERS_IN_A_WORD = 5
# Fewer capitals than this are an acronym.
SHOUTED_LETTERS = 5
TAGS_TRIED = 12
SOME_POSTS, MANY_POSTS = 0.3, 0.5
# Words that begin alike for this long are taken as one word: explosion and explosions.
STEM = 5


class Term(NamedTuple):
    tag: str
    spelling: str
    position: float | None
    """How early it comes in the posts. A given tag that no text uses has none."""
    follower: str | None
    """The word that comes straight after it, if the two mostly go together."""
    share: float
    """Of the topic's typical posts, those that have it."""
    is_own: bool
    """Whether it is one of the topic's tags."""
    is_paired: bool


class Phrase(NamedTuple):
    text: str
    words: list[str]
    position: float | None
    length: int
    """In words. A long hashtag is several."""

    @classmethod
    def of(cls, text: str, words: list[str], position: float | None) -> "Phrase":
        return cls(text, words, position, max(len(text) // LETTERS_IN_A_WORD, 1) if text[0] == "#" else len(words))


def label_topics(tags: pl.Series, topic_of_post: pl.Series, posts: pa.Table, settings: TagSettings) -> pl.Series:
    """A label for each topic's list of `tags`, from its typical `posts`, such as "Boston Marathon explosion"."""
    uses = spellings(posts, settings).with_columns(topic=pl.lit(topic_of_post.cast(pl.UInt32)).gather("row"))
    return labels_from(tags, uses)


def labels_from(tags: pl.Series, uses: pl.DataFrame, least_share: float = SOME_POSTS) -> pl.Series:
    """`uses` are `spellings` with a `topic`. A word is used only if `least_share` of the posts have it."""
    terms: list[dict[str, Term]] = [{} for _ in range(len(tags))]
    for topic, *term in _terms(uses, tags).iter_rows():
        terms[topic][term[0]] = Term(*term)
    leads = tags.list.first()
    return pl.Series("label", [_label(own, least_share) or lead for own, lead in zip(terms, leads, strict=True)])


def _terms(uses: pl.DataFrame, tags: pl.Series) -> pl.DataFrame:
    """`topic` and the fields of Term: each topic's own tags in order, then the other words that its posts share."""
    tag, spelling, place = pl.col("tag"), pl.col("spelling"), pl.col("place")
    key = ["topic", "tag"]
    own = (
        tags.list.head(TAGS_TRIED).to_frame("tag").lazy().with_row_index("topic").explode("tag").with_row_index("order")
    )
    terms = (
        uses.lazy()
        .with_columns(n_sampled=pl.col("row").n_unique().over("topic"), position=place - place.min().over("row"))
        .group_by(key)
        .agg(pl.col("n_sampled").first(), pl.col("position").mean(), n_posts=pl.col("row").n_unique(), n_uses=pl.len())
        .join(own, on=key, how="left")
        .filter(pl.col("order").is_not_null() | (pl.col("n_posts") > 1))
    )
    # A # or shouting is kept only if nobody writes the tag without. Between equally common spellings, lower case wins.
    commonest = (
        uses.lazy()
        .join(terms, on=key, how="semi")
        .group_by(*key, "spelling")
        .len()
        .sort(
            ~spelling.str.starts_with("#"),
            ~spelling.str.contains(rf"\p{{Lu}}{{{SHOUTED_LETTERS}}}"),
            "len",
            "spelling",
            descending=True,
        )
        .unique(key, keep="first")
    )
    n_uses = terms.select(*key, "n_uses")
    followers = (
        uses.lazy()
        .filter(~tag.str.contains(" ") & ~spelling.str.starts_with("#"))
        .with_columns(follower=tag.shift(-1))
        .filter((place.shift(-1) == place + 1) & (pl.col("row").shift(-1) == pl.col("row")))
        .group_by(*key, "follower")
        .len()
        .join(n_uses, on=key)
        .join(n_uses.rename({"tag": "follower", "n_uses": "n_follower"}), on=["topic", "follower"])
        .filter((pl.col("len") > 1) & (2 * pl.col("len") > pl.max_horizontal("n_uses", "n_follower")))
    )
    share = pl.col("n_posts") / pl.col("n_sampled")
    return (
        terms.join(commonest, on=key)
        .join(followers.select(*key, "follower"), on=key, how="left")
        .sort("topic", "order", -share, "position", "tag", nulls_last=True)
        .with_columns(
            share=share,
            is_own=pl.col("order").is_not_null(),
            is_paired=tag.str.contains(PAIRED),
        )
        .select("topic", *Term._fields)
        .collect()
    )


def _label(terms: dict[str, Term], least_share: float) -> str:
    """Names come first, then other words, then hashtags, unless a hashtag leads the topic."""
    phrases = _choose(terms, least_share)
    if any(phrase.position is None for phrase in phrases):
        return ", ".join(phrase.text for phrase in phrases)
    fixed = int(bool(phrases) and phrases[0].text[0] == "#")
    rest = sorted(
        phrases[fixed:], key=lambda phrase: (phrase.text[0] == "#", not _is_name(phrase.text), phrase.position)
    )
    return " ".join(phrase.text for phrase in phrases[:fixed] + rest)


def _choose(terms: dict[str, Term], least_share: float) -> list[Phrase]:
    leaders = {term.follower: term for term in terms.values() if term.follower}
    names = [term for term in terms.values() if " " in term.tag]
    chosen: list[Phrase] = []
    for term in _in_order_of_merit(list(terms.values()), least_share):
        phrase = _phrase(term, terms, leaders, names)
        # A phrase replaces those that it contains, and gives way to any other with the same word.
        kept = [other for other in chosen if not set(other.words) < set(phrase.words)]
        is_new = not any(_alike(word, used) for other in kept for used in other.words for word in phrase.words)
        length = sum(other.length for other in [*kept, phrase])
        if is_new and (not kept or length <= MOST_WORDS):
            chosen = [*kept, phrase]
            if length >= ENOUGH_WORDS:
                break
    return chosen


def _in_order_of_merit(terms: list[Term], least_share: float) -> list[Term]:
    """The leading tag, the name that says where or who, the other tags, then the words that many posts have."""
    words = [term.tag for term in terms if term.spelling[0] != "#"]
    hashtags = [term for term in terms if term.spelling[0] == "#"]
    terms = [term for term in terms if term.spelling[0] != "#" or not _is_spelt_out(term.tag, words)]
    usable = [term for term in terms if term.share >= least_share]
    names = (
        term
        for term in terms
        if _is_name(term.spelling)
        and term.position is not None
        and term.share + sum(hashtag.share for hashtag in hashtags if term.tag in hashtag.tag) >= SOME_POSTS
    )
    rest = [term for term in usable if term.is_own or term.share >= MANY_POSTS]
    return [*usable[:1], *islice(names, 1), *sorted(rest, key=lambda term: (not term.is_own, term.share < MANY_POSTS))]


def _phrase(term: Term, terms: dict[str, Term], leaders: dict[str, Term], names: list[Term]) -> Phrase:
    """The name that the term is usually part of, or else the term with the words that usually stand beside it."""
    for name in [term] if " " in term.tag else names:
        if name is term or (2 * name.share > term.share and term.tag in name.tag.split()):
            return Phrase.of(name.spelling, name.tag.split(), name.position)
    chain, longest = [term], LONGEST_RUN if term.is_paired else LONGEST_PHRASE
    while len(chain) < longest and (before := leaders.get(chain[0].tag)) and before not in chain:
        chain.insert(0, before)
    while len(chain) < longest and (after := chain[-1].follower) and terms[after] not in chain:
        chain.append(terms[after])
    text = chain[0].spelling
    for link in chain[1:]:
        if link.is_paired:
            overlap = max(size for size in range(len(link.spelling)) if text.endswith(link.spelling[:size]))
            text += link.spelling[overlap:]
        else:
            text += " " + link.spelling
    return Phrase.of(text, [text] if term.is_paired else [link.tag for link in chain], chain[0].position)


def _is_name(spelling: str) -> bool:
    return spelling[0].isupper() and not (spelling.isupper() and len(spelling) >= SHOUTED_LETTERS)


def _is_spelt_out(hashtag: str, words: list[str]) -> bool:
    """Whether it is two of the words run together."""
    return any(hashtag.removeprefix(word) in words for word in words if hashtag.startswith(word))


def _alike(word: str, other: str) -> bool:
    short, long = (word, other) if len(word) <= len(other) else (other, word)
    is_part = short in long and (len(short) > 2 or not short.isascii())
    return is_part or word[:STEM] == other[:STEM]
