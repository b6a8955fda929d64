"""The commands give on S3 what they give in a folder, and say plainly when S3 fails them."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from groundswell.app.cli.main import main
from groundswell.app.scheduled import topics as scheduled
from groundswell.config import load_settings
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import read_table
from groundswell.lake.s3.path import S3Path
from groundswell.runtime import publishing
from support.backfilling import compute_range
from support.frozen import thaw
from support.happenings import QUAKE, burst, chatter
from support.lakes import EVENT_TABLES
from support.posts import at

TOPICS = ["pairs", "topics"]
DERIVED = [*TOPICS, "stories", *EVENT_TABLES, "collection_posts", "candidates", "seeds"]
LAST_HOUR = 29


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("posts")
    quake = burst(QUAKE, {26: 30, 27: 60, 28: 60, LAST_HOUR: 40})
    quake = [row | {"text": f"{row['text']} https://news{n % 7}.example/quake"} for n, row in enumerate(quake)]
    posts = pl.DataFrame(chatter(range(LAST_HOUR + 1)) + quake).drop("via")
    is_last = pl.col("created_at") >= at(LAST_HOUR)
    posts.filter(~is_last).write_csv(folder / "before.csv")
    posts.filter(is_last).write_csv(folder / "hour.csv")
    return str(folder / "before.csv"), str(folder / "hour.csv")


def results(address, tables=DERIVED):
    lake = Lake.open(load_settings(overrides={"lake.path": address}))
    return {table: read_table(lake, table).to_dicts() for table in tables}


@pytest.fixture(scope="module")
def folder(files, tmp_path_factory):
    address = str(tmp_path_factory.mktemp("folder") / "lake")
    for file in files:
        assert main(["run", file, "--lake", address]) == 0
    assert all(results(address).values())
    return address


@pytest.fixture(scope="module")
def stored(files, s3_server):
    """A lake's address, and the requests that its last hour took."""
    with s3_server.in_use():
        address = s3_server.new_url()
        assert main(["run", files[0], "--lake", address]) == 0
        with s3_server.counting() as requests:
            assert main(["run", files[1], "--lake", address]) == 0
    return address, requests


def test_a_run_gives_a_folders_rows(s3, stored, folder):
    assert results(stored[0]) == results(folder)


def test_a_lake_of_the_first_format_is_upgraded_as_in_a_folder(s3, tmp_path):
    thaw(1, tmp_path)
    root, bucket = tmp_path / "lake", S3Path(address := s3.new_url())
    for name in (
        "lake.json",
        "streams",
        "tables/events",
        "tables/collections",
        "store/seals",
        "store/event_checkpoints",
    ):
        for path in filter(Path.is_file, [root / name, *(root / name).rglob("*")]):
            (bucket / path.relative_to(root)).write_bytes(path.read_bytes())
    upgraded = results(address, ["events", "collections"])
    assert all(upgraded.values())
    assert upgraded == results(str(root), ["events", "collections"])
    assert [path.read_bytes() for path in bucket.glob("store/seals/*/*.events")] == [b""]
    assert not list(bucket.glob("store/event_checkpoints/*/*"))


def test_an_hour_takes_few_requests_and_leaves_nothing_staged(s3, stored):
    assert 50 < stored[1].total() < 600
    assert not (S3Path(stored[0]) / "staging").exists()


def test_damage_is_repaired_and_an_idle_run_is_cheap(s3, stored, folder):
    next(S3Path(stored[0]).glob("tables/seeds/*/*/*.parquet")).write_bytes(b"other")
    assert main(["run", "--lake", stored[0]]) == 0
    assert results(stored[0]) == results(folder)
    with s3.counting() as requests:
        assert main(["run", "--lake", stored[0]]) == 0
    assert requests.total() < stored[1].total() / 2


def test_no_key_and_no_endpoint_is_stored(s3, stored):
    everything = b"".join(path.read_bytes() for path in S3Path(stored[0]).rglob("*"))
    assert b"format_version" in everything
    assert [
        word for word in (s3.access_key, s3.secret_key, f"127.0.0.1:{s3.port}") if word.encode() in everything
    ] == []


@pytest.mark.parametrize(
    "command",
    [
        ["show", "topics", "--format", "jsonl"],
        ["sql", "SELECT label, count(*) FROM topics JOIN posts ON created_at = window_start GROUP BY ALL ORDER BY ALL"],
        ["reading", "--format", "jsonl"],
        ["run", "--dry-run"],
    ],
    ids=lambda command: command[0],
)
def test_readers_print_what_they_print_for_a_folder(s3, stored, folder, capfd, command):
    printed = []
    for address in (stored[0], folder):
        assert main([*command, "--lake", address]) == 0
        printed.append(capfd.readouterr())
    assert printed[0] == printed[1]


@pytest.mark.spark
def test_spark_gives_the_same_rows(s3, files, folder):
    """In a process of its own, since workers get their environment when the session starts."""
    address = s3.new_url()
    options = ["--engine", "spark", "--set", "spark.master=local[1]", "--only", "topics", "--lake", address]
    assert main(["run", files[0], "--only", "topics", "--lake", address]) == 0
    subprocess.run([sys.executable, "-m", "groundswell", "run", files[1], *options], check=True, timeout=400)
    assert results(address, TOPICS) == results(folder, TOPICS)


def test_dag_tasks_meet_in_the_staging_folder(s3, files, folder):
    Path("groundswell.toml").write_text(f'lake.path = "{(address := s3.new_url())}"\nschedule.engine = "local"')
    assert main(["ingest", *files]) == 0
    run_id = compute_range()
    assert (S3Path(address) / "staging" / run_id / "run").exists()
    scheduled.gate_topics(run_id)
    scheduled.publish_topics(run_id)
    assert results(address, TOPICS) == results(folder, TOPICS)
    assert not (S3Path(address) / "staging").exists()


def one_line(capfd, *arguments):
    capfd.readouterr()
    assert main(list(arguments)) == 1
    (line,) = [line for line in capfd.readouterr().err.splitlines() if not line.startswith("Read ")]
    return line


def test_a_missing_bucket_or_lake_is_named(s3, files, capfd):
    for command in (["ingest", files[0]], ["show", "posts"]):
        assert "bucket does not exist" in one_line(capfd, *command, "--lake", "s3://absent/lake")
    assert "no lake at s3://" in one_line(capfd, "show", "posts", "--lake", s3.new_url())


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"])
def test_bad_keys_are_named_and_not_shown(s3, stored, capfd, monkeypatch, variable):
    monkeypatch.setenv(variable, "mistyped")
    line = one_line(capfd, "show", "posts", "--lake", stored[0])
    assert "refused the keys" in line
    assert "mistyped" not in line


@pytest.mark.usefixtures("impatient")
def test_a_run_converges_after_outages(s3, files, folder, capfd, monkeypatch):
    """The server is killed before a Delta commit, before Polars reads, and between two files of a publication."""
    options = ["--lake", s3.new_url(), "--set", "lake.lease_expiry=2s", "--only", "topics"]
    assert main(["run", files[0], *options]) == 0
    for owner, name in [(StoreTable, "_committing"), (publishing, "put_in_place"), (StoreTable, "scan")]:

        def and_then_fail(*arguments, name=name, work=getattr(owner, name)):  # noqa: B008
            outcome = work(*arguments)
            if name != "scan" or arguments[0].contract.name == "posts":
                s3.stop()
            return outcome

        with monkeypatch.context() as patch:
            patch.setattr(owner, name, and_then_fail)
            try:
                assert "cannot be reached" in one_line(capfd, "run", files[1], *options)
            finally:
                s3.start()
    assert main(["run", files[1], *options]) == 0
    assert results(options[1], TOPICS) == results(folder, TOPICS)
