import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

from groundswell import Groundswell
from groundswell.app.cli.main import main
from groundswell.lake.contracts import contract
from groundswell.stages.topics import rank_tasks
from support.posts import at

TEXTS = {
    "flood": ["River flood closes the bridge", "Flood water over the river road", "That river flood is rising fast"],
    "match": [
        "Derby goal in injury time",
        "What a goal to win the derby",
        "Late goal settles the derby",
        "Derby goal!",
    ],
}


@pytest.fixture
def groundswell(capfd):
    def call(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capfd.readouterr()

    return call


@pytest.fixture
def posts_file():
    rows = [(f"{n:06}", at(n // 10).isoformat(), f"word{n} other{n}") for n in range(30)]
    rows += [(f"{name}{n}", at(2).isoformat(), text) for name, texts in TEXTS.items() for n, text in enumerate(texts)]
    with Path("posts.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "created_at", "text"), *rows])
    return "posts.csv"


def json_rows(printed):
    return [json.loads(line) for line in printed.out.splitlines()]


def test_help_imports_no_data_library():
    script = (
        "import sys; from groundswell.app.cli.main import build_parser; build_parser().format_help();"
        "print({'pyspark', 'great_expectations', 'polars', 'pyarrow', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_the_bombing_emerges_from_real_tweets(groundswell, shared):
    printed = groundswell("run", shared / "data/crisis/boston.csv", "--only", "topics")
    assert "10,012 added" in printed.err
    first = next(line for line in printed.out.splitlines() if line.startswith("2013"))
    assert first.startswith("2013-04-15 19:00")
    assert "explosion" in first.lower() or "bomb" in first.lower()


def test_running_twice_computes_nothing_and_prints_the_same(groundswell, posts_file):
    first, second = groundswell("run", posts_file), groundswell("run", posts_file)
    assert "nothing to compute" in second.err
    assert "goal" in first.out.lower()
    assert second.out == first.out


def test_a_dry_run_lists_the_work_and_changes_nothing(groundswell, posts_file):
    assert "Would ingest" in groundswell("run", posts_file, "--dry-run").err
    assert not Path("lake").exists()
    groundswell("ingest", posts_file)
    work = json_rows(
        groundswell("run", "--only", "topics", "--dry-run", "--from", "2020-01-06T01", "--format", "jsonl")
    )
    assert [(row["start"], row["end"], row["n_posts"]) for row in work] == [
        ("2020-01-06T01:00:00Z", "2020-01-06T03:00:00Z", 27)
    ]
    assert groundswell("show", "ledger", "--format", "jsonl").out == ""


def test_show_selects_by_time_and_keeps_ids_as_given(groundswell, posts_file):
    groundswell("ingest", posts_file)
    rows = json_rows(
        groundswell("show", "posts", "--from", "2020-01-06T02:00+01:00", "--to", "2020-01-06T02", "--format", "jsonl")
    )
    assert [row["id"] for row in rows] == [f"{n:06}" for n in range(10, 20)]


def test_an_interest_reorders_topics(groundswell, posts_file):
    groundswell("run", posts_file, "--only", "topics")
    plain, personal = (
        json_rows(groundswell("show", "topics", "--format", "jsonl", *options))
        for options in ([], ["--interest", "Floods"])
    )
    assert "goal" in plain[0]["tags"]
    assert [("flood" in row["tags"], row["rank"], row["interest"] > 0) for row in personal] == [
        (True, 1, True),
        (False, 2, False),
    ]


def test_text_stays_text_in_a_terminal_and_a_spreadsheet(groundswell):
    text = "=1+1 [bold]x[/bold] \x1b[2J"
    Path("posts.jsonl").write_text(json.dumps({"id": "1", "created_at": "2020-01-06", "text": text, "tags": ["a,b"]}))
    groundswell("ingest", "posts.jsonl")
    table = groundswell("show", "posts").out
    assert "[bold]x[/bold]" in table
    assert "\x1b" not in table
    (row,) = csv.DictReader(io.StringIO(groundswell("show", "posts", "--format", "csv").out))
    assert (row["text"], json.loads(row["tags"])) == (f"'{text}", ["a,b"])
    assert json_rows(groundswell("show", "posts", "--format", "jsonl"))[0]["text"] == text


def test_sql_sees_every_stream_unless_one_is_named(groundswell, posts_file):
    for stream in ("007", "main"):
        groundswell("ingest", posts_file, "--stream", stream)
    query = "SELECT stream, count(*) AS n, (SELECT count(*) FROM topics) AS t FROM posts GROUP BY 1 ORDER BY 1"
    assert groundswell("sql", query, "--format", "csv").out == "stream,n,t\n007,37,0\nmain,37,0\n"
    assert groundswell("sql", query, "--format", "csv", "--stream", "007").out == "stream,n,t\n007,37,0\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "topic"], "Did you mean 'topics'?"),
        (["show", "topics", "--stream", "mian"], "Did you mean 'main'?"),
        (["show", "topics", "--lake", "elsewhere"], "There is no lake"),
        (["run", "--stream", "mian"], "Did you mean 'main'?"),
        (["run", "--lake", "lake[1]"], "cannot contain ["),
        (["run", "--only", "topic"], "Did you mean 'topics'?"),
        (["run", "--from", "yesterday"], "not an ISO 8601 time"),
        (["run", "--from", "2020-01-07", "--to", "2020-01-06"], "range is empty"),
        (["sql", "SELECT nonsense FROM posts"], "nonsense"),
    ],
)
def test_a_mistake_gets_one_clear_message(groundswell, posts_file, arguments, message):
    groundswell("ingest", posts_file)
    printed = groundswell(*arguments, status=1)
    assert message in printed.err
    assert printed.out == ""


def test_a_lake_of_another_format_version_is_refused(groundswell, posts_file):
    groundswell("ingest", posts_file)
    Path("lake/lake.json").write_text('{"format_version": 99}')
    assert "format version 99" in groundswell("show", "posts", status=1).err


def test_a_failed_gate_exits_non_zero_and_names_the_check(groundswell, posts_file, monkeypatch):
    measure = rank_tasks.measure
    monkeypatch.setattr(rank_tasks, "measure", lambda *given: measure(*given).with_columns(correlation=2.0))
    assert "correlation is at least 0 and at most 1" in groundswell("run", posts_file, status=1).err
    assert not Path("lake/tables/topics").exists()


def test_the_python_api_gives_the_commands_rows_as_arrow(groundswell, posts_file):
    api = Groundswell("lake", settings={"topics.method": "enblogue"})
    assert api.ingest(posts_file).added == 37
    assert api.pending()["reason"][0].as_py() == "not computed"
    assert api.run(only="topics", end="2020-01-06T03:00").windows.num_rows == 3
    topics = api.show("topics")
    assert topics.schema == contract("topics").arrow_schema
    assert topics["label"].to_pylist() == [
        row["label"] for row in json_rows(groundswell("show", "topics", "--format", "jsonl"))
    ]
    assert api.sql("SELECT count(*) AS n FROM pairs").to_pylist() == [{"n": 2}]


def test_a_run_over_copies_says_why_nothing_emerged(groundswell):
    Path("posts.csv").write_text("date,text\n" + "".join(f"2024-03-01 09:0{n},river flood\n" for n in range(9)))
    assert "only in copies" in groundswell("run", "posts.csv", "--only", "topics").err


def test_a_table_of_the_latest_rows_reaches_over_days_and_says_when_there_are_more(groundswell, tmp_path):
    def shown(n_days):
        days = "".join(f"2020-01-{day:02},note{day:02}\n" for day in range(1, n_days + 1))
        (tmp_path / "days.csv").write_text(f"created_at,text\n{days}")
        groundswell("ingest", str(tmp_path / "days.csv"), "--stream", "days")
        printed = groundswell("show", "posts", "--stream", "days")
        return printed.out.count("note"), "note01" in printed.out, "earlier ones" in printed.err

    assert [shown(24), shown(25)] == [(24, True, False), (24, False, True)]
