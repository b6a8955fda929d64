"""Judges bursts by how their posts behave: what kind of thing each is, and how strong."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from groundswell.stages.events.method.bursts import Burst
from groundswell.stages.events.method.matrix import Floats, Keys, WordMatrix
from groundswell.text.tags.arrays import Flags

Kind = Literal["news", "game", "advert", "campaign", "routine"]
# The surprise that gives a strength of 1: about three votes for a word that the stream has hardly used.
UNIT = 5
# Among thousands of words some burst by chance. Others must bear a word out, and together they must pass this.
LEAST_SUPPORT, BEYOND_CHANCE = 2, 10
# A burst whose posts all tell of harm gains this much of its strength again.
HARM_GAIN = 1.0
NEARLY_ALL, MOST, MANY = 0.95, 2 / 3, 1 / 3
# A few headlines can be worded alike. This many votes cannot, without a template.
TEMPLATE_VOTES = 8
# A page that this share of the earlier posts link to is a habit of the stream, such as a site's `article.php`.
USUAL_LINK_SHARE = 0.1
# Reports from one trade have less than this share of their words in common. Reports of one event have more.
LOOSE_WORDING = 0.2


@dataclass(frozen=True)
class Verdict:
    burst: Burst
    kind: Kind
    reason: str
    strength: float


def judged(bursts: list[Burst], matrix: WordMatrix, is_weekly: Callable[[Burst], bool]) -> Iterator[Verdict]:
    """Leaves out those that chance could explain."""
    games = {burst.word for burst in bursts if burst.word == burst.hashtag and _agrees_on_a_hashtag_only(burst)}
    is_bulletin = np.zeros(len(matrix.steps), np.bool_)
    for burst in bursts:
        is_bulletin[burst.rows] |= _share(burst, matrix.harm) < MANY <= _share(burst, matrix.figures)
    for burst in bursts:
        harm_share = _share(burst, matrix.harm)
        # The words for harm are too common to burst, but they do bear out a name.
        support = max(burst.agreements.sum(), harm_share * burst.votes.sum() * burst.is_named)
        is_borne_out = support >= LEAST_SUPPORT and burst.surprise + support >= BEYOND_CHANCE
        if not is_borne_out and burst.surprise < 2 * BEYOND_CHANCE:
            continue
        other = (
            _promotion(burst, matrix) or _routine(burst, matrix, is_bulletin, is_weekly) or _game(burst, matrix, games)
        )
        if other:
            yield Verdict(burst, *other, round(burst.surprise / UNIT, 3))
        elif is_borne_out and (burst.is_named or burst.is_filling or burst.agreed_shares[0] >= MANY):
            strength = burst.surprise * (1 + HARM_GAIN * harm_share) * _unprompted(burst) / UNIT
            reason = f"{burst.votes.sum():,.0f} independent authors agree on words that are unusual for their sources."
            yield Verdict(burst, "news", reason, round(strength, 3))


def _unprompted(burst: Burst) -> float:
    """1 until a hashtag carries half of the posts. Then it falls, unless they agree on other words too."""
    return float(min(1, max(1.1 - burst.hashtag_share, burst.agreed_shares[1] / 2) / 0.6) ** 2)


def _promotion(burst: Burst, matrix: WordMatrix) -> tuple[Kind, str] | None:
    rows, votes = burst.rows, burst.votes
    is_original = matrix.is_original[rows]
    if votes @ is_original < votes.sum() / 2:
        return "campaign", f"{1 - is_original.mean():.0%} of its posts are copies."
    link, share = _commonest(matrix.links[rows], votes)
    if link and share >= MOST and (matrix.links[: rows[0]] == link).sum() <= USUAL_LINK_SHARE * rows[0]:
        return "advert", f"{share:.0%} of its posts lead to one page."
    # In a disaster, people do tag the authorities.
    if _share(burst, matrix.harm) < MANY <= (share := _share(burst, matrix.tagging)):
        return "advert", f"{share:.0%} of its posts end in a row of other accounts' names."
    return None


def _routine(
    burst: Burst, matrix: WordMatrix, is_bulletin: Flags, is_weekly: Callable[[Burst], bool]
) -> tuple[Kind, str] | None:
    rows, votes = burst.rows, burst.votes
    is_harmless = _share(burst, matrix.harm) < MANY
    if is_harmless and (share := _share(burst, is_bulletin)) >= 0.5:
        return "routine", f"{share:.0%} of its posts are tables of figures, or have the same words as such tables."
    # An eclipse has no one name either, but it is far beyond chance and its posts read alike.
    is_loose = burst.surprise < 3 * BEYOND_CHANCE or burst.wording_share < LOOSE_WORDING
    if is_harmless and is_loose and burst.naming_share >= MOST and not burst.has_one_name:
        return "routine", "Its posts share a few words, but name different people and places."
    if is_weekly(burst):
        return "routine", "The same word burst at this time a week earlier."
    is_from_one = _commonest(matrix.authors[rows], votes)[1] >= MOST
    if is_from_one and matrix.allowances[rows[-1]] == 1:
        return "routine", "Nearly all of it comes from one account."
    if burst.wording_share >= MOST and votes.sum() >= TEMPLATE_VOTES:
        reason = f"Its posts follow one template: they have {burst.wording_share:.0%} of their words in common."
        return "routine" if is_from_one else "campaign", reason
    return None


def _game(burst: Burst, matrix: WordMatrix, games: set[int]) -> tuple[Kind, str] | None:
    """A few entries may well agree, so a word is also judged by the hashtag that carries it."""
    if _agrees_on_a_hashtag_only(burst) or (burst.hashtag in games and burst.hashtag_share >= 0.5):
        return "game", f"One hashtag carries {burst.hashtag_share:.0%} of its posts, and they agree on little else."
    if burst.hashtag_share >= NEARLY_ALL and _share(burst, matrix.harm) < MANY:
        return "game", "Its words are used only with one hashtag. News is also told without one."
    return None


def _agrees_on_a_hashtag_only(burst: Burst) -> bool:
    """One other word is often the game's theme, so it takes two."""
    return bool(burst.hashtag_share >= MOST and burst.agreed_shares[1] < MANY)


def _share(burst: Burst, is_so: Flags) -> float:
    return float(burst.votes @ is_so[burst.rows] / burst.votes.sum())


def _commonest(keys: Keys, votes: Floats) -> tuple[int, float]:
    distinct, places = np.unique(keys, return_inverse=True)
    sums = np.bincount(places, votes)
    return int(distinct[sums.argmax()]), sums.max() / votes.sum()
