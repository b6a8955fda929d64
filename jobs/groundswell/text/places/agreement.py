"""Finds the place that a set of texts agree on. It gives none rather than a wrong one."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from groundswell.text.places.gazetteer import Place, dominant, gazetteer
from groundswell.text.places.mentions import Mention, is_well_known, mention_finder

# A text gives a place one vote for naming it, and another for saying that it is a place. So a fifth of the texts are
# enough if they say "in Reno", and twice as many are needed if they only say "Reno".
VOTES_A_TEXT = 0.4
# A town takes over from its state or country with this share of their votes.
NARROWING_SHARE = 0.3
# More than one text can give.
FEWEST_VOTES = 3
# A place elsewhere with this share of both kinds of vote leaves the matter open, as two countries at war do.
RIVAL_SHARE = 2 / 3
# A doubtful name is a place if this share of its uses say so. Obama is a town, and a few are "angry at Obama".
LOCATED_SHARE = 0.25


def places_named(samples: Sequence[Sequence[str]]) -> list[Place | None]:
    """For each set of texts."""
    mentions = mention_finder([text for texts in samples for text in texts])
    return [agreed_place(list(map(mentions, texts))) for texts in samples]


def agreed_place(texts: Sequence[Sequence[Mention]]) -> Place | None:
    """The smallest place that has enough votes and no rival."""
    meanings = _meanings([mention for text in texts for mention in text])
    votes, located = Counter[Place](), Counter[Place]()
    places = set(meanings.values())
    holders = {place: [outer for outer in places if outer.holds(place)] for place in places}
    for text in texts:
        named = [
            (outer, each.is_located) for each in text if each.name in meanings for outer in holders[meanings[each.name]]
        ]
        votes.update({outer for outer, _ in named})
        located.update({outer for outer, is_located in named if is_located})
    votes += located
    ranked = sorted(places, key=lambda place: (-votes[place], len(place.path), place.path))
    best, needed = None, VOTES_A_TEXT * len(texts)
    while ranked and votes[top := ranked[0]] >= max(needed, min(FEWEST_VOTES, len(texts))):
        rivals = (other for other in ranked if not top.is_with(other))
        if any(all(count[other] >= RIVAL_SHARE * count[top] for count in (votes, located)) for other in rivals):
            break
        best, needed = top, NARROWING_SHARE * votes[top]
        ranked = [place for place in ranked[1:] if top.holds(place)]
    return best


def is_elsewhere(text: Sequence[Mention], place: Place) -> bool:
    """Whether a text says where it happened, and names nothing that could be this place."""
    names = gazetteer().names
    is_there = any(place.is_with(other) for mention in text for other in names[mention.name])
    return not is_there and any(mention.is_located and mention.place for mention in text)


def _meanings(mentions: list[Mention]) -> dict[str, Place]:
    """The names that are used for places. All uses of a name settle what it means."""
    by_name: dict[str, list[Mention]] = defaultdict(list)
    for mention in mentions:
        by_name[mention.name].append(mention)
    meant = {name: place for name, uses in by_name.items() if (place := _meaning(name, uses))}
    sure = set(meant.values())
    for name, uses in by_name.items():
        if name not in meant and _is_often_located(uses):
            # Georgia beside Atlanta is the state, and Nice beside France is the town.
            fitting = [place for place in gazetteer().names[name] if any(map(place.is_with, sure))]
            if place := dominant(fitting):
                meant[name] = place
    return meant


def _meaning(name: str, uses: list[Mention]) -> Place | None:
    qualified = Counter(use.place for use in uses if use.is_qualified)
    place, bound = (
        max(qualified, key=qualified.__getitem__, default=uses[0].place),
        Counter(use.is_bound for use in uses),
    )
    stands_alone = any(use.is_located for use in uses) or bound[False] > bound[True]
    if not place or not (stands_alone if is_well_known(name, place) else _is_often_located(uses)):
        return None
    # New York may be the city or the state, and the state is right for both.
    return next((outer for outer in gazetteer().names[name] if outer != place and outer.holds(place)), place)


def _is_often_located(uses: list[Mention]) -> bool:
    return sum(use.is_located for use in uses) >= LOCATED_SHARE * len(uses)
