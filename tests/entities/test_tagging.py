from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.config.tags import TagSettings
from groundswell.errors import SettingsError
from groundswell.ingest.entities.build import build_index
from groundswell.text.tags import spellings, tag_posts
from groundswell.text.tags.entity_index import open_index
from support.posts import post
from support.streams import Trial
from support.wiki import wiki

ARTICLES = """
    Boston; Boston Marathon; Boston Marathon bombing; New York; New York City; Barack Obama; St. Louis; Yahoo!;
    World Health Organization; Climate change; White House; The Hague; São Paulo; 東京タワー; Mercury (planet);
    Apple; The; It; 2013; Right Now; Last Night; Last night; Thank You; Explosion; Gas explosion;
    Dust explosion; Steam explosion; Candy apple; Toffee apple; Baked apple; Snow white; Egg white; Lead white;
    Opera house; Safe house; Tree house"""
REDIRECTS = [("NYC", "New York City"), ("Obama", "Barack Obama"), ("WHO", "World Health Organization")]


def indexed(folder, articles, redirects=()):
    build_index(wiki(folder, articles, redirects), folder / "wiki.index")
    return str(folder / "wiki.index")


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return indexed(tmp_path_factory.mktemp("wiki"), [title.strip() for title in ARTICLES.split(";")], REDIRECTS)


def table(texts):
    return pl.DataFrame({"text": texts}).with_columns(title=None, language=None).cast(pl.String).to_arrow()


def tags_of(texts, index, kinds=("entity",)):
    tagged = tag_posts(table(texts), TagSettings(kinds=kinds, entity_index=index))
    bounds = zip(tagged.offsets, tagged.offsets[1:], strict=False)
    return [set(tagged.vocabulary.gather(tagged.codes[start:end])) for start, end in bounds]


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("News of the Boston Marathon bombing", {"boston marathon bombing"}),
        ("running the boston marathon, then New York", {"boston marathon", "new york"}),
        ("#Boston Marathon", {"boston marathon"}),
        ("Boston. Marathon", {"boston"}),
        ("Obama's trip to nyc", {"barack obama", "new york city"}),
        ("St. Louis, SÃO PAULO and Yahoo", {"st. louis", "são paulo", "yahoo!"}),
        ("a warning from the WHO on climate change", {"world health organization", "climate change"}),
        ("昨日東京タワーに行った", {"東京タワー"}),
        ("at the White House, not The Hague", {"white house", "the hague"}),
        ("shares in Apple fell", {"apple"}),
        ("Who lives in the white house with an apple?", set()),
        ("Explosion last night. Thank You, It is 2013 Right Now on Mercury", set()),
        ("", set()),
    ],
)
def test_an_entity_is_the_longest_title_that_is_meant(index, text, entities):
    assert tags_of([text], index) == [entities]


def test_beside_words_an_entity_adds_only_its_article(index):
    found = spellings(table(["Obama in Boston"]), TagSettings(kinds=("entity", "word"), entity_index=index))
    assert sorted(found["spelling"]) == ["Barack Obama", "Boston", "Obama"]


PHRASES = st.lists(st.sampled_from(["Kor", "Vim", "Zed", "Lup"]), max_size=6)


@settings(max_examples=25)
@given(st.lists(PHRASES.filter(bool), min_size=1, max_size=12), st.lists(PHRASES, min_size=1, max_size=6))
def test_it_agrees_with_a_plain_search_and_never_spans_posts(tmp_path_factory, titles, texts):
    index = indexed(tmp_path_factory.mktemp("wiki"), sorted({" ".join(title) for title in titles}))
    expected = []
    for text in texts:
        spans = {(a, b) for a in range(len(text)) for b in range(a + 1, len(text) + 1) if text[a:b] in titles}
        longest = [(a, b) for a, b in spans if not any(c <= a and b <= d for c, d in spans - {(a, b)})]
        expected.append({" ".join(text[a:b]).lower() for a, b in longest})
    assert tags_of([" ".join(text) for text in texts], index) == expected


def test_a_rebuilt_index_cannot_mix_with_a_stream(tmp_path):
    index = indexed(tmp_path, ["New York City", "Barack Obama"], REDIRECTS[:2])
    trial = Trial(tmp_path, {"tags.kinds": "entity", "topics.method": "enblogue"})
    named = {"tags.entity_index": index}
    trial.add(post(number, text="Obama in NYC") for number in range(3)).run(overrides=named)
    assert trial.table("pairs").select("tag_a", "tag_b").rows() == [("barack obama", "new york city")]

    indexed(tmp_path, ["Barack Obama", "New York City"], REDIRECTS[1::-1])
    assert trial.plan(overrides=named).pending.is_empty()

    indexed(tmp_path, ["New York City", "Obama"], REDIRECTS[:1])
    open_index.cache_clear()
    trial.add(post(number, 1, text="Obama in NYC") for number in range(3, 6))
    with pytest.raises(SettingsError, match=r"other settings: tags\.entity_index"):
        trial.run(overrides=named)
    with pytest.raises(SettingsError, match="has changed"):
        trial.run()
    trial.run(overrides=named, replace_pin=True)
    assert trial.table("pairs").select("tag_a", "tag_b").rows() == [("new york city", "obama")] * 2


def test_a_missing_foreign_or_cut_index_is_explained(tmp_path, index):
    (tmp_path / "foreign").write_text("page_title\n")
    (tmp_path / "cut").write_bytes(Path(index).read_bytes()[:-300])
    for name, cause in {"absent": "no entity index", "foreign": "not an entity index", "cut": "incomplete"}.items():
        with pytest.raises(SettingsError, match=cause):
            tags_of(["Boston"], str(tmp_path / name))
