import json
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.stages.collections.method.areas import Area
from support.voices import column, post, ranking

NAMES = list("abcdefg")
FOLLOWS = st.sets(st.tuples(*[st.sampled_from([*NAMES, "x", "y"])] * 2).filter(lambda pair: pair[0] != pair[1]))
COUNT = st.sampled_from([None, 0, 1, 2, 50])


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def test_values_worked_out_by_hand():
    posts = [
        post("ann", 0, author_followers=1, author_following=0),
        post("bob", 1, author_followers=0, author_following=100),
        post("cyd", 3, author_followers=1000, author_following=1),
        post("dee", 9),
        post("dee", -5),
        post("eve", -1),
    ]
    voices = ranking(posts, [("bob", "ann"), ("bob", "cyd"), ("dee", "cyd"), ("eve", "cyd")], method="masir")
    assert column(voices) == pytest.approx(
        {
            "ann": 0.38 + 0.21 * 0.5 / log(2) + 0.10 / log(2),
            "bob": 0.38 / 2 + 0.23 * 1.25 / log(3) + 0.04 * 2 / log(100),
            "cyd": 0.38 / 4 + 0.21 * 0.6 / log(3) + 0.10 * 2 / log(1000),
            "dee": 0.38 / 10 + 0.23 * 0.25 / log(2) + 0.04 / log(2),
        },
        rel=1e-10,
    )


@given(st.dictionaries(st.sampled_from(NAMES), st.tuples(st.integers(0, 500), COUNT, COUNT), min_size=1), FOLLOWS)
def test_it_agrees_with_the_formula_in_plain_loops(authors, follows):
    recency = {name: 1 / (quarters / 4 + 1) for name, (quarters, _, _) in authors.items()}

    def social(others, stated, of_recency, of_interest):
        on_topic = [recency[name] for name in others if name in recency]
        if not on_topic:
            return 0
        n_all = max(stated or 0, len(others), 2)
        return of_recency * sum(on_topic) / log(len(on_topic) + 1) + of_interest * len(on_topic) / log(n_all)

    expected = {
        name: 0.38 * recency[name]
        + social([a for a, b in follows if b == name], followers, 0.21, 0.10)
        + social([b for a, b in follows if a == name], followees, 0.23, 0.04)
        for name, (_, followers, followees) in authors.items()
    }
    posts = [post(name, at / 4, author_followers=a, author_following=b) for name, (at, a, b) in authors.items()]
    voices = ranking(posts, sorted(follows), method="masir")
    assert column(voices) == pytest.approx(expected, rel=1e-10)
    assert voices["score"].is_sorted(descending=True)


def test_place_knows_holes_zones_and_the_antimeridian():
    zones = [[box(0, 0, 10, 10), box(4, 4, 6, 6)], [box(175, -20, -175, -10)]]
    area = Area.of(json.dumps({"type": "MultiPolygon", "coordinates": zones}))
    points = {"in": [(1, 1)], "hole": [(5, 5)], "fiji": [(-15, 179), (-15, -179)], "both": [(1, 1), (-15, 0)]}
    posts = [post(name, n, latitude=y, longitude=x) for name, own in points.items() for n, (y, x) in enumerate(own)]
    voices = ranking([*posts, post("unplaced", 0), post("both", 9)], area=area, method="masir")
    assert column(voices, "place") == {"in": 1, "hole": 0, "fiji": 1, "both": 0.5, "unplaced": 0}
    assert column(voices)["both"] == pytest.approx(0.39)


def test_one_name_at_two_sources_is_two_authors():
    voices = ranking([post("a", 0), post("a", 0, source="other"), post("b", 0)], [("b", "a")], method="masir")
    assert {row["source"]: row["social"] > 0 for row in voices.filter(author="a").to_dicts()} == {
        "social": True,
        "other": False,
    }


def test_centralities_agree_with_linear_algebra():
    links = np.random.default_rng(0).random((7, 7)) < 0.5
    np.fill_diagonal(links, False)
    links[3] = False
    follows = [(NAMES[a], NAMES[b]) for a, b in zip(*links.nonzero(), strict=True)]
    n_out = links.sum(axis=1, keepdims=True)
    walk = 0.85 * np.where(n_out, links / n_out.clip(1), 1 / 7) + 0.15 / 7
    for method, matrix in {"pagerank": walk.T, "hits": links.T @ (1 * links), "eigenvector": 1 * links.T}.items():
        values, vectors = np.linalg.eig(matrix)
        leading = vectors[:, values.real.argmax()].real
        scores = column(ranking([post(name, 0) for name in NAMES], follows, method=method))
        assert scores == pytest.approx(dict(zip(NAMES, leading / leading.sum(), strict=True)), abs=1e-8)


@pytest.mark.parametrize("method", ["pagerank", "hits", "eigenvector"])
def test_centralities_take_mentions_and_replies_and_need_no_edge(method):
    posts = [post("a", 0), post("Hub", 1), post("b", 2, "Ask @hub"), post("c", 3, reply_to="Hub-1")]
    assert ranking(posts, method=method)["author"][0] == "Hub"
    assert column(ranking(posts[:2], method=method)) == {"a": 0.5, "Hub": 0.5}
