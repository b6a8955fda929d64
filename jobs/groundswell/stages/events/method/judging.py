"""Judges bursts by how their posts behave: what kind of thing each is, and how strong."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from groundswell.stages.events.method.bursts import Burst
from groundswell.stages.events.method.matrix import WordMatrix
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


class Verdict(NamedTuple):
    burst: Burst
    kind: Kind
    reason: str
    strength: float


def judged(
    bursts: list[Burst], matrix: WordMatrix, is_weekly: Callable[[Burst], bool], bar: float
) -> Iterator[Verdict]:
    """Leaves out those that chance could explain, and those whose strength is below the `bar`."""
    games = {burst.word for burst in bursts if burst.word == burst.hashtag and _agrees_on_a_hashtag_only(burst)}
    is_bulletin = np.zeros(len(matrix.steps), np.bool_)
    for burst in bursts:
        if burst.harm_share < MANY <= burst.figures_share:
            is_bulletin[burst.rows] = True
    for burst in bursts:
        surprise = burst.surprise * (1 + HARM_GAIN * burst.harm_share)
        if _rounded(surprise / UNIT) < bar:
            continue
        # The words for harm are too common to burst, but they do bear out a name.
        support = max(sum(burst.agreements), burst.harm_share * burst.n_votes * burst.is_named)
        is_borne_out = support >= LEAST_SUPPORT and burst.surprise + support >= BEYOND_CHANCE
        if not is_borne_out and burst.surprise < 2 * BEYOND_CHANCE:
            continue
        other = _promotion(burst, matrix) or _routine(burst, matrix, is_bulletin, is_weekly) or _game(burst, games)
        strength = _rounded(burst.surprise / UNIT if other else surprise * _unprompted(burst) / UNIT)
        if strength < bar:
            continue
        if other:
            yield Verdict(burst, *other, strength)
        elif is_borne_out and (burst.is_named or burst.is_filling or burst.agreed_shares[0] >= MANY):
            reason = f"{burst.n_votes:,.0f} independent authors agree on words that are unusual for their sources."
            yield Verdict(burst, "news", reason, strength)


def _rounded(strength: float) -> float:
    return round(strength * 1000) / 1000


def _unprompted(burst: Burst) -> float:
    """1 until a hashtag carries half of the posts. Then it falls, unless they agree on other words too."""
    return min(1, max(1.1 - burst.hashtag_share, burst.agreed_shares[1] / 2) / 0.6) ** 2


def _promotion(burst: Burst, matrix: WordMatrix) -> tuple[Kind, str] | None:
    if burst.original_share < 0.5:
        return "campaign", f"{1 - matrix.is_original[burst.rows].mean():.0%} of its posts are copies."
    link, first = matrix.links[burst.link_row], burst.rows[0]
    if link and burst.link_share >= MOST and (matrix.links[:first] == link).sum() <= USUAL_LINK_SHARE * first:
        return "advert", f"{burst.link_share:.0%} of its posts lead to one page."
    # In a disaster, people do tag the authorities.
    if burst.harm_share < MANY <= burst.tagging_share:
        return "advert", f"{burst.tagging_share:.0%} of its posts end in a row of other accounts' names."
    return None


def _routine(
    burst: Burst, matrix: WordMatrix, is_bulletin: Flags, is_weekly: Callable[[Burst], bool]
) -> tuple[Kind, str] | None:
    is_harmless = burst.harm_share < MANY
    if is_harmless and (share := burst.votes.dot(is_bulletin[burst.rows]) / burst.n_votes) >= 0.5:
        return "routine", f"{share:.0%} of its posts are tables of figures, or have the same words as such tables."
    # An eclipse has no one name either, but it is far beyond chance and its posts read alike.
    is_loose = burst.surprise < 3 * BEYOND_CHANCE or burst.wording_share < LOOSE_WORDING
    if is_harmless and is_loose and burst.naming_share >= MOST and not burst.has_one_name:
        return "routine", "Its posts share a few words, but name different people and places."
    if is_weekly(burst):
        return "routine", "The same word burst at this time a week earlier."
    is_from_one = burst.author_share >= MOST
    if is_from_one and matrix.allowances[burst.rows[-1]] == 1:
        return "routine", "Nearly all of it comes from one account."
    if burst.wording_share >= MOST and burst.n_votes >= TEMPLATE_VOTES:
        reason = f"Its posts follow one template: they have {burst.wording_share:.0%} of their words in common."
        return "routine" if is_from_one else "campaign", reason
    return None


def _game(burst: Burst, games: set[int]) -> tuple[Kind, str] | None:
    """A few entries may well agree, so a word is also judged by the hashtag that carries it."""
    if _agrees_on_a_hashtag_only(burst) or (burst.hashtag in games and burst.hashtag_share >= 0.5):
        return "game", f"One hashtag carries {burst.hashtag_share:.0%} of its posts, and they agree on little else."
    if burst.hashtag_share >= NEARLY_ALL and burst.harm_share < MANY:
        return "game", "Its words are used only with one hashtag. News is also told without one."
    return None


def _agrees_on_a_hashtag_only(burst: Burst) -> bool:
    """One other word is often the game's theme, so it takes two."""
    return burst.hashtag_share >= MOST and burst.agreed_shares[1] < MANY
