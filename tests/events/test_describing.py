"""What an event says about itself, from made-up posts."""

import numpy as np
import polars as pl

from groundswell.config.tags import TagSettings
from groundswell.stages.events.method.describe import described
from groundswell.stages.events.method.rules import Rule
from groundswell.stages.events.method.tracker import Rise
from groundswell.stages.events.method.words import word_keys
from support.posts import frame, post

FERRY = [
    "Several dead after ferry sinks in Hong Kong, including two children #news",
    "Hong Kong ferry sinks: several dead, including the captain #news",
    "Divers search ferry in Hong Kong with several dead, including crew #news",
    "Several people dead as Hong Kong ferry sinks, including tourists #news",
]
FERRY_WORDS = "ferry sinks hong kong dead several including"


def describe(*events, kind="news"):
    """Each event is the words of its rule, its typical texts, and the texts that came before those."""
    rises, cited, posts = [], [], []
    for number, (words, typical, early) in enumerate(events):
        keys = word_keys(pl.Series(words.split())).to_numpy()
        rule = Rule(keys, np.full(len(keys), 0.5), np.zeros(len(keys)), np.arange(len(keys)) == 0)
        rises.append(Rise(str(number), 0, kind, "", 1, 1, rule))
        for hour, text in enumerate([*early, *typical]):
            posts.append(post(text, hour, text=text))
            cited.append(
                {"rise": number, "source": "file", "id": text, "is_typical": text in typical, "is_early": True}
            )
    return described(rises, pl.DataFrame(cited).cast({"rise": pl.UInt32}), frame(posts), TagSettings()).to_dicts()


def test_names_are_whole_and_fillers_are_left_out():
    [row] = describe((FERRY_WORDS, FERRY, []))
    assert "hong kong" in row["query"]
    assert set(row["query"].split()) <= {"hong", "kong", "ferry", "sinks", "dead"}
    assert {"Hong", "Kong", "ferry"} <= set(row["label"].split())
    assert not {"several", "including", "news", "#news"} & {*row["label"].lower().split(), *row["tags"]}
    assert row["epicentre"] == "Hong Kong"


def test_fillers_are_those_of_the_posts_own_language():
    texts = [
        "Två skadade efter ras i Ystad",
        "Just nu – Två till sjukhus efter ras på en skola i Ystad",
        "Efter ras i Ystad: två är kvar på sjukhus",
    ]
    [row] = describe(("ras efter två ystad", texts, []))
    assert row["epicentre"] == "Ystad, Sweden"
    for name in (row["query"], row["label"]):
        assert {"ras", "ystad"} <= set(name.lower().split()) <= {"ras", "ystad", "sjukhus"}


def test_a_listed_word_stays_if_it_is_a_name_or_tells_of_harm():
    texts = ["A fire at Microsoft spreads", "The fire at Microsoft is out", "What began the fire at Microsoft?"]
    assert describe(("fire microsoft", texts, []))[0]["query"] == "fire microsoft"


def test_the_first_report_is_about_the_event_itself():
    early = [
        "Lovely ferry ride in Hong Kong today",
        "Captain found dead after tanker sinks",
        "Ferry sinks in Lisbon, one dead",
        "A Hong Kong ferry sinks and one is feared dead",
    ]
    assert describe((FERRY_WORDS, FERRY, early))[0]["first_post_id"] == early[-1]


def test_only_news_has_a_place():
    assert describe((FERRY_WORDS, FERRY, []), kind="game")[0]["epicentre"] is None


def test_a_row_does_not_depend_on_the_other_rises():
    other = ("strike port", ["Port strike begins in Genoa", "Dockers join the port strike in Genoa"], [])
    together = describe((FERRY_WORDS, FERRY, []), other)
    assert together == [*describe((FERRY_WORDS, FERRY, [])), describe(other)[0] | {"rise": 1}]
