import random
import re
import sys
import unicodedata

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from groundswell import compiling
from groundswell.config.tags import TagSettings
from groundswell.text.tags import columns_needed, fold, spellings, tag_posts, tokens, words
from groundswell.text.tags.folding import fold_all

SCHEMA = pa.schema({"title": pa.string(), "text": pa.string(), "tags": pa.list_(pa.string()), "language": pa.string()})
FRAGMENTS = [
    "Boston",
    "Los",
    "the",
    "die",
    "#Flood",
    "भूकंप",
    "地震速報",
    "&amp;",
    "@ana",
    "http://a.b/#c",
    "-",
    "ß",
    "'s",
]
TEXTS = st.none() | st.text(max_size=20) | st.lists(st.sampled_from(FRAGMENTS), max_size=8).map(" ".join)
POSTS = st.fixed_dictionaries(
    {
        "title": TEXTS,
        "text": TEXTS,
        "tags": st.none() | st.lists(TEXTS, max_size=3),
        "language": st.sampled_from([None, "de", "sv", "x"]),
    }
)


def table(*posts):
    return pa.Table.from_pylist([{"text": post} if isinstance(post, str) else post for post in posts], SCHEMA)


def tag_lists(posts, **settings):
    tagged = tag_posts(posts, TagSettings(**settings))
    assert tagged.vocabulary.is_unique().all()
    ends = zip(tagged.offsets, tagged.offsets[1:], strict=False)
    return [sorted(tagged.vocabulary.gather(tagged.codes[start:end])) for start, end in ends]


def tags_of(post, **settings):
    return set(tag_lists(table(post), **settings)[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#भूकंप दिल्ली में", {"भूकंप"}),
        ("＃Ｔｏｋｙｏ #東京", {"tokyo", "東京"}),
        ("#می\u200cخواهم", {"میخواهم"}),
        ("(#Boston's) #a_b,#two#three", {"boston", "a_b", "two", "three"}),
        ("http://example.org/#top example.org/page#end", set()),
        ("it&#39;s #1 in C# &#x27; #️⃣", set()),
    ],
)
def test_hashtags(text, expected):
    assert tags_of(text, kinds="hashtag") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ana: The fire &amp; the war https://t.co/x1 ana@example.org", {"fire", "war"}),
        ("경주에서 지진이 지진으로 지진", {"경주", "지진"}),
        ("They die at home in that state", {"die", "home", "state"}),
        ("Boston’s mayor didn't see O'Brien", {"boston", "mayor", "o'brien"}),
        ("l'explosion dans la ville", {"explosion", "ville"}),
        ("İstanbul'da deprem", {"istanbul", "deprem"}),
        ("caf&eacute; &amp;amp; cafe\u0301", {"café"}),
        ("Help us, US and U.K.", {"help", "us", "u.k."}),
        ("help us", {"help"}),
        ("दिल्ली में भूकंप", {"दिल्ली", "भूकंप"}),
        ("Война и мир", {"война", "мир"}),
        ("flood\u00a0warning\u3000🔥siren 7.5 10:30pm", {"flood", "warning", "siren"}),
        ("四川地震", {"四川", "川地", "地震"}),
        ("東京でニュースをiPhoneで", {"東京", "ニュース", "iphone"}),
    ],
)
def test_words(text, expected):
    assert tags_of(text, kinds="word") == expected


@pytest.mark.parametrize(
    ("word", "sentence"),
    [
        ("แผ่นดินไหว", "เกิดแผ่นดินไหวที่เชียงใหม่"),
        ("ນ້ຳຖ້ວມ", "ມີນ້ຳຖ້ວມຢູ່ວຽງຈັນ"),
        ("ទឹកជំនន់", "មានទឹកជំនន់នៅភ្នំពេញ"),
        ("ငလျင်", "မြန်မာငလျင်လှုပ်"),
    ],
)
def test_a_word_is_found_inside_a_sentence_without_spaces(word, sentence):
    assert set() < tags_of(word) < tags_of(sentence)


def test_a_declared_language_adds_its_own_stop_words():
    assert tags_of({"text": "die Flut war hoch", "language": "de-AT"}) == {"flut", "hoch"}
    assert tags_of({"text": "och att brand", "language": "sv"}) == {"brand"}


@pytest.mark.parametrize(
    ("post", "expected"),
    [
        ("The Boston Marathon ended in Los Angeles", {"boston marathon", "los angeles"}),
        ("Paris, France - Police @ana Rome", {"paris", "france", "police", "rome"}),
        ("Huge Storm Batters Coastal Towns Overnight", set()),
        ({"title": "Storm", "text": "Oslo floods"}, {"storm", "oslo"}),
    ],
)
def test_entities(post, expected):
    assert tags_of(post, kinds="entity") == expected


@pytest.mark.parametrize(
    "forms",
    [
        ["Straße", "STRASSE"],
        ["ΟΔΟΣ", "οδος"],
        ["DİYARBAKIR", "Diyarbakır"],
        ["#Ｆｉｒｅ", " ﬁre "],
        ["New  York", "new york"],
    ],
)
def test_spellings_of_one_given_tag_count_once(forms):
    assert len(tags_of({"tags": [*forms, None, "", "#"]})) == 1


@given(st.text(st.characters(categories=["L"], max_codepoint=0x2000, exclude_characters="ıİ"), max_size=8))
def test_folding_is_unicode_case_folding(word):
    expected = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", word).casefold())
    assert pl.select(fold(pl.lit(word))).item() == expected == fold_all(pl.Series([word])).item()


def test_blocked_tags_are_dropped_in_any_spelling_and_take_no_room():
    post = {"text": "#Promo promo flood", "tags": ["PROMO", "river"]}
    assert tags_of(post, block=["#Promo"], max_per_post=2) == {"flood", "river"}


def test_a_capped_post_keeps_given_tags_then_hashtags_then_entities_then_words():
    posts = table({"text": "zebra zebra apple New York #late", "tags": ["own"]}, "short post")
    assert tag_lists(posts, max_per_post=4) == [["late", "new york", "own", "zebra"], ["post", "short"]]
    assert tag_posts(posts, TagSettings(max_per_post=4)).is_capped.tolist() == [True, False]


def test_copies_share_a_text_key():
    copies = ["Win a phone now", "RT @ana: WIN a phone, now! http://t.co/1", "@bo win a #phone now 4711 via @cy"]
    *keys, other, link, empty = tag_posts(table(*copies, "Win a car now", "http://t.co/1", ""), TagSettings()).text_key
    assert len(set(keys)) == 1
    assert other not in (keys[0], 0)
    assert link == empty == 0


def test_given_tags_are_read_from_dictionary_chunks_without_the_text():
    kind = pa.list_(pa.dictionary(pa.int32(), pa.string()))
    chunks = [pa.array([["b", "a", "a"], None], kind), pa.array([], kind), pa.array([[], ["c", "b"]], kind)]
    assert columns_needed(TagSettings(kinds="given")) == ["tags"]
    assert tag_lists(pa.table({"tags": pa.chunked_array(chunks)}), kinds="given") == [["a", "b"], [], [], ["b", "c"]]


def test_spellings_come_in_text_order():
    uses = spellings(table({"text": "Fire near #Oslo", "tags": ["News"]}), TagSettings())
    assert uses.rows() == [
        (0, None, "news", "News"),
        (0, 0, "fire", "Fire"),
        (0, 1, "near", "near"),
        (0, 2, "oslo", "#Oslo"),
    ]


@examples(max_examples=25)
@given(st.lists(POSTS, max_size=4))
def test_a_post_is_tagged_the_same_in_any_batch(posts):
    assert tag_lists(table(*posts), max_per_post=5) == [tag_lists(table(post), max_per_post=5)[0] for post in posts]
    keys = tag_posts(table(*posts), TagSettings()).text_key.tolist()
    assert keys == [tag_posts(table(post), TagSettings()).text_key[0] for post in posts]


def test_any_white_space_parts_words_and_no_word_runs_into_the_next_text():
    split = words.split_words(pl.Series(["skipped", " one\ttwo\r\n", None, "thrée", "", "two  one\fone", " "])[1:])
    assert split.forms["tag"].to_list() == ["one", "two", "thrée"]
    assert split.codes.tolist() == [0, 1, 2, 1, 0, 0]
    assert split.offsets.tolist() == [0, 2, 2, 3, 3, 6, 6]
    assert split.rows.tolist() == [0, 0, 2, 4, 4, 4]


def test_tokens_give_the_pieces_that_the_patterns_alone_would_with_and_without_numba(monkeypatch):
    rng, parts = (
        random.Random(0),
        [*"\"'([.*,;:!?)]#@_-/& aB7é", " ", "www", "http", "s", "://", "https://t.co/", "amp"],
    )
    texts = pl.Series(["".join(rng.choices(parts, k=rng.randrange(1, 7))) for _ in range(3_000)])
    address = r"(?<!\S)(?:https?://[A-Za-z0-9./]+|@[A-Za-z0-9_]+:?)(?!\S)"
    written = pl.Series([token for text in texts for token in re.sub(address, ".", text).split()])
    split = words.split_words(texts)
    assert (
        split.forms["spelling"][split.codes].to_list() == words._forms(words._pieces(written)[1])["spelling"].to_list()
    )

    # The table starts too small.
    monkeypatch.setattr(tokens, "BYTES_A_SLOT", 1_000)
    monkeypatch.setattr(compiling, "INTERPRETED_STEPS", 0)
    compiled = [part.tolist() for part in map(np.asarray, tokens.numbered_tokens(texts))]
    monkeypatch.setattr(compiling, "INTERPRETED_STEPS", 10**12)
    monkeypatch.delitem(sys.modules, "numba")
    assert [part.tolist() for part in map(np.asarray, tokens.numbered_tokens(texts))] == compiled
    assert "numba" not in sys.modules


@given(POSTS)
def test_every_tag_has_a_spelling(post):
    assert set(spellings(table(post), TagSettings())["tag"]) == tags_of(post)
