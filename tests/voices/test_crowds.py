import random

import pytest

from groundswell.stages.collections.method.areas import Area
from groundswell.stages.voices.method.crowd import Scene
from support.seeds import START
from support.voices import post, rankings, words

AREA = Area.of('{"type": "Polygon", "coordinates": [[[3, 6], [4, 6], [4, 7], [3, 7], [3, 6]]]}')
NAMES = [f"u{n}" for n in range(25)]


def simulated(seed):
    """Crowds that share authors, posts and wordings, and follows. No author of the area's crowd is in another."""
    rng = random.Random(seed)

    def posts_of(names):
        keys = [(rng.choice(names), minute) for minute in range(-100, 4_000, 35)]
        return [
            post(
                *key,
                f"@{rng.choice(NAMES)} " * rng.randrange(2) + words(rng.randrange(60)),
                reply_to="-".join(map(str, rng.choice(keys))) if rng.random() < 0.3 else None,
                shares=rng.choice([None, 3, 40]),
                author_followers=rng.choice([None, 5, 7_000]),
                author_location=rng.choice([None, "6.5, 3.4", "51.5, 0.1", "home"]),
                **rng.choice([{}, {}, {"latitude": rng.uniform(5, 9), "longitude": 3.5}]),
            )
            for key in keys
        ]

    shared, scenes = posts_of([*NAMES[:18], None]), [Scene(), Scene(START), Scene(START, None, (6.4, 3.4))] * 2
    crowds = [(scene, rng.sample(shared, rng.randrange(5, 100))) for scene in scenes]
    crowds[2:2] = [(Scene(START, AREA), posts_of(NAMES[18:])), (Scene(START), [post(None, 1)])]
    return crowds, sorted({tuple(rng.sample([*NAMES, "x", "y"], 2)) for _ in range(150)})


@pytest.mark.parametrize("method", ["witness", "masir", "pagerank"])
def test_a_ranking_does_not_depend_on_other_crowds_or_days_or_on_parts(method):
    crowds, follows = simulated(1)
    together = rankings(crowds, follows, days=range(3), part_rows=70, method=method)
    assert [rows.height > 0 for rows in together[2::3]] == [number != 3 for number in range(len(crowds))]
    for number, crowd in enumerate(crowds):
        (alone,) = rankings([crowd], follows, days=[day := number % 3], method=method)
        assert alone.drop("collection").equals(together[3 * number + day].drop("collection"))
