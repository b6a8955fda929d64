"""What a refresh reads, rewrites and removes."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from groundswell.app.cli.main import main
from groundswell.app.scheduled.report import refresh_report
from groundswell.curation import review
from groundswell.errors import LakeError
from groundswell.report import inputs, site
from support.collecting import quick_gates  # noqa: F401
from support.happenings import chatter
from support.reporting import HELD, Reported


def rewritten(copy, change=lambda: None):
    def stamps():
        written = {name: path.stat().st_ino for name, path in copy.files().items()}
        return written | {name: copy.contents()[name] for name in ("index.html", "health.html")}

    before = stamps()
    change()
    copy.write()
    return {name for name, stamp in stamps().items() if before.get(name) != stamp}


def assert_same_as_a_first_build(copy):
    refreshed = copy.contents()
    shutil.rmtree(copy.folder)
    shutil.rmtree(copy.lake.folder("cache", "report"))
    assert copy.write().contents() == refreshed


def test_a_refresh_with_nothing_new_writes_nothing(copy):
    assert rewritten(copy) == set()
    assert copy.write(rebuild=True).report.describe() == "The report is up to date."


def test_new_file_times_make_no_page_again(copy, monkeypatch):
    copy.write()
    for path in (copy.root / "tables").rglob("*.parquet"):
        path.touch()
    monkeypatch.setattr(inputs, "read_results", lambda _, files: pytest.fail(f"{files} was read for a page"))
    assert rewritten(copy) == set()


def test_an_hour_reads_and_rewrites_nothing_of_older_days(copy, monkeypatch):
    copy.add(chatter([63], per_hour=40, seed=1)).run()
    read, read_bytes = [], Path.read_bytes
    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", lambda path: read.append(str(path)) or read_bytes(path))
        changed = rewritten(copy)
    assert {"index.html", "health.html", "topics/2020-01-08.js"} <= changed
    assert not [name for name in changed if name.startswith(("assets/", "topics/2020-01-06", "topics/2020-01-07"))]
    assert copy.event("earthquake")["page"] not in changed
    old = {Path(path).parts[-4] for path in read if "date=2020-01-06" in path}
    # A week of topics and its seeds share a search file, and the radar has the latest profiles.
    # The earthquake's collection is still open, so its page is checked.
    assert old <= {"topics", "seeds", "profiles", "event_topics"}
    assert_same_as_a_first_build(copy)


def test_deleted_posts_and_their_author_leave_before_any_run(copy):
    author = copy.table("voices").filter(collection=copy.event("flood")["collection"])["author"][0]
    name = author.removeprefix("<b>").removesuffix("</b>")
    assert copy.event("flood")["page"] in copy.holding(f"&lt;b&gt;{name}")
    copy.store.delete(copy.store.scan().filter(author=author).collect())
    copy.write()
    assert copy.holding(f"&lt;b&gt;{name}") == copy.holding(author) == []
    assert_same_as_a_first_build(copy)


def test_the_page_of_a_replayed_event_says_that_it_is_gone_even_without_the_cache(copy):
    page = copy.event("earthquake")["page"]
    copy.store.delete(copy.store.scan().filter(pl.col("id").str.starts_with("earthquake")).collect())
    copy.run()
    shutil.rmtree(copy.lake.folder("cache", "report"))
    assert copy.write().report.n_removed
    assert copy.holding("This page is gone") == [page]
    assert b"arthquake" not in copy.contents()[page]
    assert copy.write().report.n_removed == 0
    assert copy.holding(page) == copy.holding("quake.example") == []


def test_a_decision_rewrites_its_collection_alone(copy):
    flood = copy.event("flood")
    listed = f"downloads/{flood['collection']}.seeds.txt"
    assert HELD not in copy.files()[listed].read_text()
    assert [name for name in copy.holding("janedoe") if name.startswith("downloads/")] == []

    def decide():
        review.decide(copy.settings, "accept", HELD, collection=flood["collection"])
        review.decide(copy.settings, "block", "site3.example", collection=flood["collection"])

    assert {name for name in rewritten(copy, decide) if flood["collection"] not in name} == {flood["page"]}
    seeds = copy.files()[listed].read_text()
    assert HELD in seeds
    assert "site3.example" not in seeds


def test_a_missing_file_and_an_interrupted_refresh_are_made_good(copy, monkeypatch):
    whole, write_whole = copy.contents(), site.write_whole

    def fail_at_the_front_page(target, content):
        if target.name == "index.html":
            raise OSError("No space left on device")
        write_whole(target, content)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(site, "write_whole", fail_at_the_front_page)
        Reported(copy.root, {"report.title": "Another title"}).write()
    (copy.folder / "topics/2020-01-06.js").unlink()
    assert copy.write().contents() == whole


def test_streams_keep_their_own_reports(copy):
    main_files = copy.contents()
    (copy.folder / "alerts.atom").write_text("somebody else's")
    other = Reported(copy.root, {"stream": "trial"}).add(chatter([0], per_hour=3)).write()
    assert other.report.index == copy.root / "report/stream=trial/index.html"
    both = copy.write(rebuild=True).contents()
    assert {name: both[name] for name in main_files} == main_files
    assert {"alerts.atom", "stream=trial/index.html", "stream=trial/assets/base.css"} <= both.keys()


def test_a_folder_that_is_not_a_report_is_left_alone(tmp_path):
    lake = Reported(tmp_path / "lake")
    (own := lake.root / "report/assets/figure.png").parent.mkdir(parents=True)
    own.write_text("mine")
    with pytest.raises(LakeError, match="did not write"):
        lake.write()
    assert own.read_text() == "mine"


def test_the_command_and_the_dag_task(copy, tmp_path, capsys, monkeypatch):
    assert main(["report", "--lake", str(copy.root), "--set", "report.notice=Internal"]) == 0
    assert capsys.readouterr().out == f"{copy.root / 'report/index.html'}\n"
    assert "index.html" in copy.holding("Internal")
    (config := tmp_path / "own.toml").write_text(f'lake.path = "{copy.root}"')
    monkeypatch.setenv("GROUNDSWELL_CONFIG", str(config))
    assert refresh_report().startswith("Wrote")
    assert copy.holding("Internal") == []
    assert main(["report", "--stream", "mian"]) == 1
    assert "'main'" in capsys.readouterr().err


def test_another_programs_folder_does_not_stop_a_refresh(tmp_path):
    lake = Reported(tmp_path / "lake").write()
    (foreign := lake.folder / "assets/.ipynb_checkpoints").mkdir()
    assert lake.write().report.n_removed == 0
    assert foreign.exists()
