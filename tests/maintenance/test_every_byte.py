"""Plants unique strings in the demo's world, runs its whole loop, and searches the disk before and after."""

import shutil
from dataclasses import replace

import polars as pl
import pytest
from warcio.cli import main as warcio

from groundswell.app.cli.main import main
from groundswell.app.demo import server
from groundswell.app.demo.tour import TOKEN_VARIABLE, take_tour
from groundswell.app.demo.world import Account
from groundswell.crawl import rebuild
from groundswell.lake import Lake
from groundswell.lake.posts import PostStore
from groundswell.stages import pipeline
from groundswell.stages.collections.openings import open_by_hand
from support.disk import checked_records, contents, holding

HANDLE, THEIR_TAG, THEIR_WORDS = "zqhandle", "zqtheirtag", "zqtheirwords"
DELETED, CONTROL = "zqdeleted", "zqcontrol"


def planted_world(create):
    def create_world(*arguments):
        world = create(*arguments)
        author = world.accounts[HANDLE] = Account(HANDLE, 900, 100)
        for event in world.events:
            told = [s for s in world.statuses if s.about == event.name and s.may_be_kept and not s.parent]
            for status in told[:24:2]:
                text = f"{status.text} #{THEIR_TAG} {THEIR_WORDS}"
                world.statuses.append(replace(status, id=status.id + 1, author=author, text=text))
            for number, status in enumerate(told[1:24:2]):
                text = f"{status.text} {CONTROL if number % 2 else DELETED}"
                world.statuses.append(replace(status, id=status.id + 1, text=text))
        others = sorted(world.accounts.keys() - {HANDLE})
        world.follows |= {pair for other in others[::3] for pair in ((other, HANDLE), (HANDLE, other))}
        return world

    return create_world


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr(server, "create_world", planted_world(server.create_world))
    settings = take_tour(tmp_path / "lake", say=lambda _: None).settings
    # A collection with a query of its own learns words from its members.
    open_by_hand(Lake.open(settings), "by-hand", "blackout")
    pipeline.run(pipeline.Request(settings), say=lambda _: None)
    return settings


def test_nothing_of_a_forgotten_author_or_a_deleted_post_stays_on_disk(settings, capsys):
    lake, words = Lake.open(settings), (HANDLE, THEIR_TAG, THEIR_WORDS, DELETED, CONTROL)
    store, found = PostStore(lake), holding(lake.root, *words)
    parts = {word: {"/".join(name.split("/")[:2]) for name in names} for word, names in found.items()}
    assert parts[HANDLE] >= {"store/posts", "store/follows", "store/rechecks", "tables/voices", "tables/stories"}
    assert "tables/event_posts" in parts[HANDLE]
    assert parts[THEIR_TAG] >= {"warc/api", "tables/pairs", "tables/candidates", "ledger/stream=main"}
    assert parts[DELETED] >= {"store/posts", "warc/api", "tables/collection_posts"}
    # Events' checkpoints are never redacted, so they must hold nothing in clear.
    assert list(lake.folder("store", "event_checkpoints").iterdir())
    assert not any("store/event_checkpoints" in found for found in parts.values())
    assert any(part.startswith("report") for part in parts[THEIR_WORDS])
    records, untouched = checked_records(lake.root), contents(lake.root)

    assert main(["forget", f"@{HANDLE.upper()}", "--dry-run"]) == 0
    assert "Did you mean zqhandle@social.localhost" in capsys.readouterr().err
    author = store.scan().filter(pl.col("author").str.starts_with(HANDLE)).collect()["author"][0]
    assert main(["forget", author, "--dry-run"]) == 0
    assert contents(lake.root) == untouched

    assert main(["forget", f"@{author.upper()}"]) == 0
    assert holding(lake.root, *words[:3]) == {word: set() for word in words[:3]}

    store.delete(store.scan().filter(pl.col("text").str.contains(DELETED)).collect())
    assert main(["maintain", "--set", "maintain.grace=0s"]) == 0
    found = holding(lake.root, *words)
    assert {name.split("/")[0] for name in found.pop(CONTROL)} >= {"store", "tables", "warc"}
    assert found == {word: set() for word in words[:4]}

    assert checked_records(lake.root) == records
    with pytest.raises(SystemExit) as checked:
        warcio(["check", *map(str, lake.root.glob("warc/**/*.warc.gz"))])
    assert not checked.value.code
    staying = store.scan().select("source", "id", "author", "text").sort("source", "id").collect()
    # With the tombstones and the list gone too, only the archive itself keeps them out.
    shutil.rmtree(lake.root / "store")
    assert rebuild(settings)["n_unreadable"] == 0
    assert store.scan().select(staying.columns).sort("source", "id").collect().equals(staying)
