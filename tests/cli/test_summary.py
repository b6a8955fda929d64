"""What `run` and `show` tell a person of news, near misses, games and chance."""

import json

import pytest

from groundswell.app.cli.main import main
from groundswell.lake.contracts import contract
from support.collecting import quick_gates  # noqa: F401
from support.happenings import FLOOD, QUAKE, EventTrial, burst, chatter
from support.posts import post
from support.reporting import GAME

CHANCE = ["It means good things", "Sunshine means good crops", "Sleep means good health"]


@pytest.fixture
def trial(tmp_path):
    return EventTrial(tmp_path / "lake")


@pytest.fixture
def groundswell(trial, capfd):
    def call(*arguments):
        assert main([*arguments, "--lake", str(trial.lake.root), "--stream", trial.lake.stream]) == 0
        return capfd.readouterr()

    return call


def line_with(text, printed):
    return next(line for line in printed.out.splitlines() if text.lower() in line.lower())


def by_chance(hour):
    return [post(f"chance{n}", hour, text=text, author=f"passer{n}") for n, text in enumerate(CHANCE)]


def test_a_run_leads_with_its_collections_and_says_why_the_rest_have_none(trial, groundswell):
    quake = burst(QUAKE, {26: 60, 27: 40})
    quake[0]["text"] += " [bold]\x1b[2J"
    trial.add([*chatter(range(34), 12), *quake, *burst(GAME, {29: 30}), *burst(FLOOD, {25: 12}), *by_chance(33)])
    limit = ["--set", "collections.min_strength=40"]
    printed = groundswell("run", "--only", "collections", *limit)
    collected, _, others = printed.out.partition("Also listed")
    assert trial.table("collections")["collection"].item() in line_with("100 posts", printed)
    assert "[bold]" in collected and "\x1b" not in collected
    assert "1 near miss" in others and "1 game" in others
    assert "means good" not in printed.out.lower()

    events = groundswell("show", "events", *limit)
    assert "below collections.min_strength" in line_with("near miss", events)
    assert "One hashtag" in line_with("#MyOddHat", events)
    topics = groundswell("show", "topics", "--from", "2020-01-07")
    assert " game " in line_with("#MyOddHat", topics)
    assert "likely chance" in line_with("means good", topics)
    for table in ("topics", "events"):
        row = groundswell("show", table, "--format", "jsonl").out.splitlines()[0]
        assert list(json.loads(row)) == list(contract(table).columns)

    trial.add([*chatter([34], 12), *burst(QUAKE, {34: 5})])
    assert "opened earlier" in line_with("105 posts", groundswell("run", "--only", "collections", *limit))


def test_a_quiet_stream_has_no_headline(trial, groundswell):
    trial.add([*chatter(range(30), 12), *by_chance(28)])
    printed = groundswell("run", "--only", "events")
    assert printed.out == ""
    assert "No topic stands out" in printed.err
    assert "No event in these windows earned a collection" in printed.err


def test_a_first_small_file_shows_what_is_repeated_and_claims_no_more(trial, groundswell):
    trial.add([*chatter([0], 12), *by_chance(0)])
    printed = groundswell("run", "--only", "events")
    assert "too new to tell" in printed.out
    assert "means good" in printed.out.lower()

    groundswell("collect", "good", "--query", "means good")
    printed = groundswell("run", "--only", "seeds")
    assert "good  3 posts, 0 candidate links" in printed.out.partition("Opened by hand")[2]
    assert "No seed is held" in groundswell("review").err
