import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.errors import InputError
from groundswell.stages.collections.method.classes import parent_rows, with_classes
from groundswell.stages.collections.method.membership import REASONS, Circumstances, members
from groundswell.stages.collections.method.postings import NO_ROWS
from groundswell.stages.collections.method.terms import TaggedBatch, Terms
from groundswell.text.queries.query import Query, _memo, checked_query
from support.collecting import prose
from support.posts import frame, post
from support.queries import QUERY_CASES

AWKWARD = ["July", "4,", "2026", "St.", "the", "U.S.", "9/11", "—", "AT&T", "東京", "é!", "#Tag", "x’s", "OR"]


def chosen(posts, query, batch=10**6, before=()):
    both = frame(p if isinstance(p, dict) else post(n, text=p) for n, p in enumerate([*posts, *before]))
    terms = Terms.joined(TaggedBatch.of(part, Query.of(query).literals) for part in both.iter_slices(batch))
    posts, is_own = both.head(len(posts)), np.arange(both.height) < len(posts)
    parents, tracked = parent_rows(posts), np.zeros(both.height, bool)
    known = Circumstances(lambda rows: np.flatnonzero(np.isin(parents, rows)), tracked, *[NO_ROWS] * 4)
    found = members(terms.of_posts([is_own]), Query.of(query), known, terms.of_posts([~is_own]))
    return dict(zip(posts["text"].gather(found.rows), np.array(REASONS)[found.reasons], strict=True)), found.vocabulary


def talk(topic, lead, count, seed=0):
    """Posts that start with `lead` and go on in the topic's own words and some common ones."""
    rng, own, common = random.Random(f"{lead}{seed}"), prose(topic, 25).split(), prose("common", 200).split()
    return [" ".join([lead, *rng.sample(own, 3), *rng.sample(common, 3)]) for _ in range(count)]


@pytest.mark.parametrize(("query", "text", "matches"), QUERY_CASES)
def test_what_a_query_matches(query, text, matches):
    assert (text in chosen([text, "something else"], query)[0]) == matches


def test_a_sources_own_tags_match():
    assert "a headline" in chosen([post(1, text="a headline", tags=["Lagos Flood"])], "lagos flood")[0]


@pytest.mark.parametrize("query", ["", "the", "?", "-flood", "NOT flood", "x" * 501, "(ab OR cd) " * 9])
def test_a_query_that_can_match_nothing_is_refused(query):
    with pytest.raises(InputError):
        checked_query(query)


def test_a_year_that_nobody_writes_is_needed_only_with_an_everyday_word():
    undated, chatter = talk("storm", "sandy", 80), talk("chatter", "hello", 200)
    assert chosen([*undated, *chatter], "sandy 2012", before=chatter)[0].keys() >= set(undated)
    assert not chosen([*undated, *chatter], "sandy 2012", before=[*chatter, *talk("beach", "sandy", 80)])[0]


def test_a_number_is_never_enough_alone():
    posts = [*talk("crash", "flight 447", 40), *talk("chatter", "hello", 200), "room 447"]
    assert "room 447" not in chosen(posts, "flight 447")[0]


def test_a_word_that_the_event_brings_is_learnt():
    alone = talk("lagos", "#ekorain", 60)
    posts = [*talk("lagos", "lagos flood", 60), *talk("lagos", "lagos flood #ekorain", 30), *alone]
    chatter = [text for topic in range(10) for text in talk(topic, "hello", 60)]
    found, vocabulary = chosen([*posts, *chatter], "lagos flood")
    assert {found.get(text) for text in alone} == {"vocabulary"}
    assert "ekorain" in vocabulary
    assert not found.keys() & set(chatter)


def test_another_event_with_the_same_words_stays_out():
    rival = talk("manila", "manila flood rescue", 400)
    lone = talk("lagos", "lagos", 30)
    posts = [*talk("lagos", "lagos flood", 40), *talk("lagos", "lagos flood rescue", 40), *lone]
    found, _ = chosen([*posts, *rival, *talk("chatter", "hello", 400)], "lagos flood")
    assert found.keys() >= set(lone)
    assert not found.keys() & set(rival)


def test_a_query_word_that_came_with_the_event_needs_no_other():
    lone, chatter = talk("relief", "sardegna", 50), talk("chatter", "hello", 300)
    posts = [*talk("rain", "sardegna alluvione", 4), *lone, *chatter]
    assert chosen(posts, "sardegna alluvione", before=chatter)[0].keys() >= set(lone)
    holidays = talk("beach", "sardegna", 50)
    assert not chosen(posts, "sardegna alluvione", before=[*chatter, *holidays])[0].keys() & set(lone)


def test_half_of_a_place_name_is_not_the_topic():
    city = talk("city", "new york", 300)
    found, _ = chosen([*talk("fire", "new york fire", 30), *city, *talk("chatter", "new", 300)], "new york fire")
    assert not found.keys() & set(city)


def test_neither_half_a_phrase_nor_the_word_beside_it_is_enough():
    rivals = [*talk("york", "York opens a new flood wall", 30), *talk("york", "York", 30)]
    own = talk("flood", "New York flood", 60)
    found, _ = chosen([*own, *rivals, *talk("chatter", "hello", 300)], '"new york" flood')
    assert found.keys() == set(own)


@given(st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=5, unique=True))
def test_a_quoted_text_matches_itself(words):
    text = " ".join(["flood", *words])
    assert text in chosen([text], f'"{text}"')[0]


def test_a_phrase_stays_within_one_field_of_one_post():
    posts = [post(1, title="All new", text="York"), post(2, text="new"), post(3, text="york", tags=["new", "york"])]
    assert chosen([*posts, post(4, text="hello", tags=["New York"])], '"new york"')[0] == {"hello": "query"}


def test_a_campaign_of_copies_teaches_nothing():
    campaign = [f"lagos flood casino bonus https://spam.example/{n}" for n in range(200)]
    gambling = talk("gambling", "casino bonus", 20)
    found, _ = chosen([*talk("lagos", "lagos flood", 40), *campaign, *gambling, *talk(1, "hi", 200)], "lagos flood")
    assert not found.keys() & set(gambling)


def test_replies_to_members_join_and_their_parents_do_not():
    posts = [
        post(1, text="what a day"),
        post(2, text="lagos flood", reply_to="1"),
        post(3, text="where exactly?", reply_to="2"),
        post(4, text="by the bridge", reply_to="3"),
        post(5, text="indeed", reply_to="1"),
    ]
    assert chosen(posts, "lagos flood")[0] == {
        "lagos flood": "query",
        "where exactly?": "reply",
        "by the bridge": "reply",
    }


@given(st.integers(0, 99), st.integers(30, 300))
def test_neither_order_nor_batches_matter(seed, batch):
    posts = [*talk("a", "lagos flood #eko", 25, seed), *talk("a", "#eko", 25, seed), *talk("b", "flood", 60, seed)]
    shuffled = random.Random(seed).sample(posts, len(posts))
    assert chosen(shuffled, "lagos flood", batch) == chosen(posts, "lagos flood")


def test_the_classes_of_posts():
    one, three = ["https://a.example/"], [f"https://a.example/{n}" for n in range(3)]
    posts = [
        post("alone", author="a", links=one),
        post("list", author="a", links=three),
        post("start", author="b", links=one),
        post("more", author="b", reply_to="start"),
        post("answer", author="c", reply_to="more"),
        post("back", author="b", reply_to="answer"),
        post("question", author="d"),
        post("tip", author="e", reply_to="question"),
        post("loop", author="f", reply_to="loop"),
    ]
    rows = with_classes(frame(posts))
    assert rows["post_class"].to_list() == ["P1A1", "P1A1", "PnA1", "PnA1", *["PnAn"] * 5]
    assert rows.filter(~pl.col("is_micro_collection"))["id"].to_list() == ["alone"]
    assert rows["root"][5] == "start"


def test_a_ring_of_replies_has_the_same_classes_among_any_number_of_other_posts():
    ring = [post(number, author="a" if number else "b", reply_to=str((number + 1) % 6)) for number in range(6)]
    found = (with_classes(frame([*ring, *map(post, range(6, size))]))[:6]["post_class", "root"] for size in (6, 12))
    assert next(found).equals(next(found))


def test_queries_read_together_are_those_read_alone():
    texts = [query for query, _, _ in QUERY_CASES[::4]] + ["", '""', "the"]
    _memo.cache_clear()
    together = Query.of_all(texts)
    _memo.cache_clear()
    assert together == {text: Query.of(text) for text in texts}
