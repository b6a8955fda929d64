import csv
import gzip
import html
import json
import re
from datetime import datetime
from pathlib import Path

import polars as pl
import pytest

from groundswell.app.cli.main import main
from groundswell.errors import GateError, InputError, SettingsError
from groundswell.ingest import chunks, formats, ingest
from groundswell.ingest.batch import Batch, Format
from groundswell.lake.posts import PostStore
from support.ingesting import read

T = "2024-03-01T09:05:00Z"


def write(name, *rows):
    Path(name).write_text("id,text,date\n" + "".join(f"{row},{T}\n" for row in rows))
    return name


def stored(lake):
    return dict(PostStore(lake).scan().select("id", "text").collect().rows())


def rejects(lake):
    return [row for file in lake.folder("tables", "rejects").glob("*") for row in pl.read_parquet(file).rows()]


@pytest.fixture
def serve(monkeypatch):
    """Makes every file yield these batches."""

    def serving(*batches):
        served = Format("served", lambda name, head: True, lambda reading: iter(batches))
        monkeypatch.setattr("groundswell.ingest.spool.FORMATS", [served, *formats.FORMATS])
        return write("served")

    return serving


def test_ingesting_twice_changes_nothing_and_an_edit_replaces(settings, lake):
    first = ingest([write("a.csv", "1,one", "2,two", "3,")], settings)
    files = sorted(lake.root.glob("store/posts/**/*.*"))
    again = ingest([Path("a.csv").absolute()], settings)
    assert (first.rows, first.added, first.rejected, again.added, again.unchanged) == (3, 2, 1, 0, 2)
    assert sorted(lake.root.glob("store/posts/**/*.*")) == files
    assert [row[:4] for row in rejects(lake)] == [(str(Path("a.csv").resolve()), 1, 4, "no text, title or tags")]

    mended = ingest([write("a.csv", "1,one", "2,TWO", "3,three")], settings)
    assert mended.describe() == "Read 3 rows from 1 file: 1 added, 1 edited, 1 unchanged."
    assert (stored(lake), rejects(lake)) == ({"1": "one", "2": "TWO", "3": "three"}, [])


@pytest.mark.parametrize("chunk_rows", [1, 100])
def test_the_last_of_a_key_wins_across_files_and_commits(settings, lake, monkeypatch, chunk_rows):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", chunk_rows)
    paths = [write("a.csv", "1,old", "2,same"), write("b.csv", "1,older"), write("c.csv", "2,same", "1,new")]
    first, again = ingest(paths, settings), ingest(paths, settings)
    assert (first.added, first.repeated, first.conflicting, again.edited, again.unchanged) == (2, 3, 2, 0, 2)
    assert stored(lake) == {"1": "new", "2": "same"}


def test_a_mostly_unusable_file_stores_nothing_and_leaves_no_lake(settings, tmp_path):
    Path("bad.csv").write_text(f"date,text\n{T},a\nsoon,b\nlater,c\n")
    with pytest.raises(InputError, match=r"bad\.csv is mostly unusable.*unreadable time.*line 3: 'soon'"):
        ingest([write("good.csv", "1,one"), "bad.csv"], settings)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.csv", "good.csv"]


def test_a_planted_fault_stops_at_the_gate(settings, lake, serve):
    posts = pl.DataFrame(
        {"id": ["1", "2"], "created_at": datetime.fromisoformat(T), "text": "a", "via": ["stream", "?"]}
    )
    with pytest.raises(GateError, match="via"):
        ingest([serve(Batch(posts))], settings)
    assert stored(lake) == {}
    assert not any((lake.root / "staging").iterdir())


def test_deletions_apply_after_posts_and_last(settings, lake, serve):
    posts = pl.DataFrame({"id": ["1", "2"], "created_at": datetime.fromisoformat(T), "text": "a"})
    path = serve(Batch(deleted=pl.DataFrame({"source": ["file"], "id": ["1"]})), Batch(posts))
    assert (ingest(path, settings).deleted, ingest(path, settings).suppressed) == (1, 1)
    assert stored(lake) == {"2": "a"}


def test_the_command_reports_on_stderr(capsys):
    Path("in").mkdir()
    Path("in/_SUCCESS").touch()
    Path("in/a.csv").write_text(f"When,Said\n{T},one\n{T},two\n?,three\n")
    assert main(["ingest", "in", "--map", "created_at=When", "--map", "text=said"]) == 0
    out, err = capsys.readouterr()
    assert out == ""
    assert err.splitlines()[-2:] == [
        "Read 3 rows from 1 file: 2 added, 1 rejected.",
        "Rejected: unreadable time (1). See `groundswell show rejects`. Skipped _SUCCESS.",
    ]


def test_an_unknown_field_gets_a_suggestion(settings):
    with pytest.raises(SettingsError, match="Did you mean 'text'"):
        ingest(["a.csv"], settings, mapping={"txet": "Said"})


def plainly_read(path):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).to_dicts()
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


@pytest.mark.parametrize("pattern", ["crisis/*[ny].csv", "golden/*.jsonl", "onsets/a.*", "stories/*.gz", "voices/*.gz"])
def test_public_data_is_read_whole_and_exactly(shared, pattern):
    paths = list((shared / "data").glob(pattern))
    assert paths
    for path in paths:
        found, expected = read(path), plainly_read(path)
        assert (found.rejects, found.notes) == ([], {})
        for name in expected[0]:
            values = [None if record[name] in ("", []) else record[name] for record in expected]
            if name == "created_at" and isinstance(values[0], str):
                values = list(map(datetime.fromisoformat, values))
            if name in ("title", "text"):
                values = [
                    value and re.sub(r"&#?\w+;", lambda escape: html.unescape(escape[0]), value) for value in values
                ]
            wrong = [pair for pair in zip(found[name], values, strict=True) if pair[0] != pair[1]]
            assert wrong[:3] == [], (path.name, name)


def test_rows_without_ids_are_one_post_only_if_just_their_counts_differ(settings):
    rows = ["http://a.example,,1", "http://b.example,,1", "http://a.example,Oslo,1", "http://a.example,,2"]
    Path("a.csv").write_text("date,text,urls,location,likes\n" + "".join(f"{T},flood,{row}\n" for row in rows))
    assert ingest("a.csv", settings).describe() == "Read 4 rows from 1 file: 3 added, 1 repeated."
    same = {"date": T, "text": "flood", "urls": ["http://a.example"], "mentions": [], "lat": None, "likes": 2}
    Path("a.jsonl").write_text(json.dumps(same))
    assert ingest("a.jsonl", settings).unchanged == 1
