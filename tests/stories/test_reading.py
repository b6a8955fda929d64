"""The `reading` command."""

import json
from datetime import timedelta

import feedparser
import pytest

from groundswell.app.cli.main import main
from groundswell.stages.stories.reading import reading_list, with_follow_ups
from support.posts import frame, post
from support.stories import FIRE, QUAKE, VOTE, StoryTrial

ODD = "<b>Walrus</b> & friends \x01 board a ferry"


@pytest.fixture
def trial(tmp_path):
    trial = StoryTrial(tmp_path, {"stories.queue_size": 4, "stories.queue_new_share": 0.25})
    firsts = [
        post("vote", 0, text=VOTE, url="https://example.org/?a=1&b=2"),
        post("odd", 1, title=ODD, url="javascript:void(0)"),
        post("fire", 10, text=FIRE),
        post("quake", 11, text=QUAKE),
    ]
    trial.add(firsts + [post(n, 12, text=text) for n, text in enumerate([QUAKE] * 3 + [FIRE] * 2 + [ODD])]).advance()
    return trial


@pytest.fixture
def reading(trial, capsys):
    def command(*arguments):
        main(["reading", "--lake", str(trial.lake.root), "--stream", trial.lake.stream, *arguments])
        return capsys.readouterr()

    return command


def ids(reading, *arguments):
    return [json.loads(line)["id"] for line in reading("--format", "jsonl", *arguments).out.splitlines()]


def test_the_three_orders(reading):
    assert ids(reading) == ["quake", "fire", "odd", "vote"]
    assert ids(reading, "--order", "arrival") == ["vote", "odd", "fire", "quake"]
    assert ids(reading, "--order", "fair") == ["quake", "vote", "fire", "odd"]
    assert ids(reading, "--order", "fair", "--max-wait", "999999d") == ids(reading)
    assert "such as 30s" in reading("--max-wait", "soon").err
    assert "--take needs" in reading("--take", "0").err


def test_a_story_that_is_taken_frees_its_place_also_in_a_replay(trial, reading):
    assert ids(reading, "--take", "2") == ["quake", "fire"]
    assert ids(reading) == ["odd", "vote"]
    trial.add(
        [post("moon", 14, text="Lander touches lunar pole"), post("cup", 15, text="Ghana lifts trophy")]
    ).advance()
    assert ids(reading, "--order", "arrival") == ["vote", "odd", "moon", "cup"]
    trial.add([post("late", 0.5, text=VOTE)]).advance()
    assert ids(reading, "--order", "arrival") == ["vote", "odd", "moon", "cup"]


def test_the_feed_keeps_text_as_text_and_leaves_out_deleted_posts(trial, reading):
    trial.store.delete(frame([post("fire")]))
    feed = feedparser.parse(reading("--format", "atom").out.encode())
    assert (feed.bozo, feed.version) == (False, "atom10")
    assert [entry.title for entry in feed.entries] == [QUAKE, ODD.replace("\x01", ""), VOTE]
    assert [[link.href for link in entry.get("links", [])] for entry in feed.entries] == [
        [],
        [],
        ["https://example.org/?a=1&b=2"],
    ]
    assert feed.entries[1].title_detail.type == "text/plain"


def test_the_table_tells_what_each_storys_follow_ups_say(trial, reading):
    followed = with_follow_ups(trial.stream(), reading_list(trial.stream(), "citations", timedelta(0)))
    quake, *_, vote = followed["followed_by"].to_list()
    assert quake
    assert all(word in QUAKE.lower() for word in quake)
    assert vote is None
    assert ", ".join(quake) in reading().out
