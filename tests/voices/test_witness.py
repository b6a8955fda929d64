import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.lake.gates import evidence
from groundswell.stages.voices.method.letters import letters_of
from support.seeds import START
from support.voices import column, post, ranking, words

LAGOS = (6.45, 3.39)
CHATTER = [post(f"user{n}", n * 1.5, words(n, 5), author_followers=200) for n in range(200)]


def reports(author, minutes=(20, 75, 160, 210, 270), **more):
    return [post(author, at, f"Water at {at} cm: {words((author, at))}", **more) for at in minutes]


def uneven(n):
    rng = random.Random(0)
    return sorted(rng.uniform(0, 300) for _ in range(n))


BOTS = {
    "repeats itself": [
        post("bot", at, f"Flood deal {n}: {words(0)} https://a.example/{n}") for n, at in enumerate(uneven(80))
    ],
    "floods": reports("bot", uneven(1500)),
    "ticks": reports("bot", range(0, 300, 4)),
    "reposts": [post("bot", at, f"RT @user{n}: Report {n}: {words(n)}") for n, at in enumerate(uneven(100))],
}


def test_an_eyewitness_leads_with_no_graph_and_no_coordinates():
    voices = ranking([*CHATTER, *reports("witness")])
    assert voices["author"][0] == "witness"
    assert voices["place"].count() == 0


def test_an_unknown_audience_is_null_and_no_worse_than_none():
    voices = ranking([*CHATTER, *reports("uncounted"), *reports("lonely", author_followers=0)])
    assert [column(voices, "audience")[name] for name in ("uncounted", "lonely")] == [None, 0]
    assert column(voices)["uncounted"] > column(voices)["lonely"]


@pytest.mark.parametrize("method", ["witness", "masir"])
def test_placeholders_are_not_one_prolific_author(method):
    assert ranking([*reports("[deleted]"), *reports("Anonymous"), post("a", 30)], method=method)[
        "author"
    ].to_list() == ["a"]


@pytest.mark.parametrize("habit", BOTS)
def test_a_bot_ranks_below_an_eyewitness(habit):
    bot = [each | {"author_followers": 5_000} for each in BOTS[habit]]
    scores = column(ranking([*CHATTER, *bot, *reports("witness")]))
    assert scores["bot"] < scores["witness"] / 2


def test_a_ring_of_accounts_that_praise_each_other_ranks_below_an_eyewitness():
    ring = [f"ring{n}" for n in range(30)]
    praise = " ".join(f"@{name}" for name in ring)
    posts = [post(name, 5 + 60 * k, f"{praise} Best flood news: {words(0)}") for name in ring for k in range(4)]
    follows = [(a, b) for a in ring for b in ring if a != b]
    assert ranking([*CHATTER, *posts, *reports("witness")], follows)["author"][0] == "witness"


@pytest.mark.parametrize(
    "said",
    [
        ["Praying for Lagos 🙏"],
        ["My heart is with everyone in Lagos tonight. Give here: https://a.example/"],
        ["So sad!", "Stay safe ❤"],
    ],
)
def test_a_celebrity_passing_by_ranks_below_an_eyewitness(said):
    star = [post("star", 100 + n, text, author_followers=90_000_000, shares=200_000) for n, text in enumerate(said)]
    fans = [post(f"fan{n}", 102 + n / 2, f"@star {words(n, 3)}", reply_to="star-100") for n in range(300)]
    posts, follows = [*CHATTER, *star, *fans, *reports("witness")], [(f"fan{n}", "star") for n in range(300)]
    assert ranking(posts, follows)["author"][0] == "witness"
    assert ranking(posts, follows, method="pagerank")["author"][0] == "star"


@pytest.mark.parametrize(
    ("part", "posts", "follows"),
    [
        ("place", [*reports("a", author_location="London"), *reports("b", author_location="Lagos, Nigeria")], []),
        (
            "place",
            [
                *reports("a", latitude=51.5, longitude=0.0, author_location="Lagos"),
                *reports("b", latitude=6.5, longitude=3.4),
            ],
            [],
        ),
        ("audience", [*reports("a", author_followers=90), *reports("b", author_followers=9_000)], []),
        ("relayed", [*reports("a"), *reports("b", shares=30)], []),
        ("relayed", [*reports("a"), *reports("b")], [("user1", "b")]),
        ("relayed", [*reports("a"), *reports("b"), post("c", 290, reports("b")[0]["text"])], []),
        ("persistence", [*reports("a", [200, 250]), *reports("b", [5, 250])], []),
        ("specificity", [post("a", 9, "Wow!"), *reports("b", [9])], []),
        ("originality", [post("a", 9, f"RT @z: {words(1)}"), post("b", 9)], []),
    ],
)
def test_each_part_lifts_an_author_and_is_shown(part, posts, follows):
    voices = ranking([*CHATTER, *posts], follows, epicentre=LAGOS)
    assert column(voices)["b"] > column(voices)["a"]
    assert column(voices, part)["b"] > column(voices, part)["a"]


@given(
    st.lists(
        st.builds(
            post,
            st.sampled_from(["a", "@A", "é", "", None]),
            st.integers(-2, 5),
            st.text("a1 @#!:洪", max_size=8),
            author_followers=st.none() | st.integers(0, 2**62),
            shares=st.none() | st.integers(0, 2**62),
        ),
        min_size=1,
        max_size=12,
        unique_by=lambda each: each["id"],
    ),
    st.sampled_from(["witness", "witness", "masir", "hits"]),
)
def test_any_posts_give_a_ranking_that_keeps_the_contract(posts, method):
    voices = ranking(posts, method=method)
    assert set(voices["author"]) == {each["author"] for each in posts if each["author"] and each["created_at"] >= START}
    assert not any(evidence("voices", voices).n_suspects.values())


@given(
    st.lists(st.text(st.sampled_from("aB1_ .é٣Σİ東😀\u0301\U000e0100\U0001d7d8"), max_size=3) | st.text(), max_size=30)
)
def test_letters_are_what_a_pattern_would_leave(texts):
    texts = pl.Series(["left out", *texts], dtype=pl.String)[1:]
    found, letters = letters_of(texts), texts.str.to_lowercase().str.replace_all(r"[\W_]+", "")
    assert found["n_bytes"].to_list() == letters.str.len_bytes().to_list()
    for name, kept in (("wording", letters), ("template", letters.str.replace_all(r"\d", ""))):
        assert found[name].n_unique() == kept.n_unique() == len(set(zip(found[name], kept, strict=True)))
