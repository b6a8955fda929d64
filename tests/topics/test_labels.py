import polars as pl
import pyarrow as pa
import pytest

from groundswell.config.tags import TagSettings
from groundswell.stages.topics.method.labels import label_topics

SCHEMA = pa.schema({"title": pa.string(), "text": pa.string(), "tags": pa.list_(pa.string()), "language": pa.string()})
MARATHON = [
    "Explosion at the Boston Marathon #BostonMarathon",
    "Heard an explosion near the boston marathon",
    "Two explosions at the Boston Marathon #bostonmarathon",
    "Was that an explosion? Boston Marathon stopped",
]


def labels(*topics):
    """Each topic is its tags and its posts."""
    posts = [{"text": post} if isinstance(post, str) else post for _, own in topics for post in own]
    owners = pl.Series([number for number, (_, own) in enumerate(topics) for _ in own])
    tags = pl.Series([tags for tags, _ in topics])
    return label_topics(tags, owners, pa.Table.from_pylist(posts, SCHEMA), TagSettings()).to_list()


@pytest.mark.parametrize(
    "tags",
    [
        ["explosion", "boston", "marathon"],
        ["bostonmarathon", "explosion", "explosions", "boston marathon"],
        ["marathon", "explosion"],
        ["explosion"],
    ],
)
def test_a_label_is_a_name_and_what_happened(tags):
    assert labels((tags, MARATHON)) == ["Boston Marathon explosion"]


def test_each_topic_is_spelt_as_its_own_posts_spell_it():
    airport, rules = ["LAX closed", "#LAX shut", "at LAX", "lax!"], ["lax rules", "too lax", "LAX laws"]
    assert labels((["lax"], airport), (["lax"], rules)) == ["LAX", "lax"]


def test_a_long_hashtag_stands_alone():
    posts = [f"#RuinAMovieInOneWord {title}" for title in ("Jaws naps", "Alien naps", "Rocky sings")]
    assert labels((["ruinamovieinoneword", "naps"], posts)) == ["#RuinAMovieInOneWord"]


def test_given_tags_are_listed():
    posts = [{"tags": ["Interest Rates", "ECB"]}] * 2 + [{"tags": ["interest rates", "ECB"]}]
    assert labels((["interest rates", "ecb"], posts)) == ["Interest Rates, ECB"]


@pytest.mark.parametrize(
    ("tags", "posts", "label"),
    [
        (["地震", "四川"], ["今天四川地震了", "四川地震很强", "听说四川地震"], "四川地震"),
        (["ดิน"], ["เกิดแผ่นดินไหว", "แผ่นดินไหวแรง", "กลัวแผ่นดินไหวมาก"], "แผ่นดินไหว"),
    ],
)
def test_pairs_of_characters_are_joined_up_again(tags, posts, label):
    assert labels((tags, posts)) == [label]


def test_a_topic_whose_posts_say_nothing_is_named_by_its_first_tag():
    assert labels((["flood", "river"], [""])) == ["flood"]
