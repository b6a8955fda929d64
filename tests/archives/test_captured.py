import json
import shutil
import subprocess
import zipfile
from datetime import timedelta

import pytest

from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.curation import exports
from groundswell.curation.archives import answer_files
from groundswell.curation.archives.captured import captured
from groundswell.errors import LakeError
from support.archives import article, gzipped
from support.collecting import quick_gates  # noqa: F401
from support.crawls import record, redirect, states
from support.exporting import START, contents, listed, night, page
from support.loopback import Reply

A, B, C, D = map(page, "abcd")


def delta(archive, number, **changes):
    return sorted(listed(archive.export(number, **changes) / "delta"))


@pytest.mark.skipif(not shutil.which("wget"), reason="needs wget")
def test_exactly_the_pages_that_wget_failed_on_return_in_the_next_delta(site, tmp_path, capsys):
    fine = {
        "/a": Reply(article()),
        "/s?q=a%252Fb|c": Reply(article()),
        "/moved": Reply(status=301, headers={"Location": "/new"}),
    }
    failing = {
        "/busy": Reply(status=503),
        "/gone": Reply(status=404),
        "/cut": Reply(article(), cut_after=40),
        "/slow": Reply(article(), delay=5),
        "/astray": Reply(status=302, headers={"Location": "/broken"}),
    }
    for path, reply in {
        **fine,
        **failing,
        "/new": Reply(article(), chunked=True),
        "/broken": Reply(status=500),
    }.items():
        site.on(path.partition("?")[0], reply)
    posts = [
        f"2020-01-01T10:0{n}Z,user{n},The flood rises {site.url(path)}" for n, path in enumerate([*fine, *failing])
    ]
    (tmp_path / "posts.csv").write_text("\n".join(["created_at,author,text", *posts]))
    (tmp_path / "groundswell.toml").write_text('[net]\nallow_hosts = ["127.0.0.1"]\n')
    latest, misses = tmp_path / "lake/exports/latest", sorted(map(site.url, failing))

    def crawl(name):
        options = ["-q", "--no-config", "--no-proxy", "--tries=1", "--timeout=1", "-O", "got", "--warc-cdx"]
        subprocess.run(["wget", *options, f"--warc-file={name}", "-i", latest / "delta/seeds.txt"], check=False)
        capsys.readouterr()
        assert main(["captured", f"{name}.warc.gz", f"{name}.cdx", "--format", "jsonl"]) == 0
        return sorted(row["url"] for row in map(json.loads, capsys.readouterr().out.splitlines()) if row["will_retry"])

    commands = ["ingest posts.csv", "collect flood --query flood", "run --only seeds", "export --night 2020-01-01"]
    assert [main(command.split()) for command in commands] == [0] * 4
    assert (len(listed(latest / "delta")), site.seen) == (8, [])
    assert crawl("first") == misses
    assert main(["export", "--night", "2020-01-02"]) == 0
    assert (sorted(listed(latest / "delta")), len(listed(latest))) == (misses, 8)
    assert "0 new since 2020-01-01, 5 to try again" in capsys.readouterr().err
    for path in ("/busy", "/cut", "/slow"):
        site.on(path, Reply(article()))
    assert crawl("second") == [site.url("/astray")]
    assert main(["export", "--night", "2020-01-03"]) == 0
    assert listed(latest / "delta") == [site.url("/astray")]


@pytest.mark.usefixtures("ungated")
class TestNights:
    def test_files_may_come_in_turns_and_in_any_order(self, archive, tmp_path):
        archive.rank(A, B, C, D).export(1)
        assert states(archive.report(record(A), record(page("end-of-b")))) == {A: "captured"} | dict.fromkeys(
            [B, C, D], "missed"
        )
        archive.report(redirect(B, page("end-of-b")), redirect(C, page("end-of-c")))
        with zipfile.ZipFile(tmp_path / "last.wacz", "w") as package:
            package.writestr("archive/data.warc.gz", gzipped([record(page("end-of-c"))]))
        assert states(captured(archive.settings, [tmp_path / "last.wacz"]))[C] == "captured"
        shutil.rmtree(archive.lake.root / "cache")
        archive.report(record(A, 500))
        assert delta(archive, 1) == delta(archive, 2) == delta(archive, 2) == [D]

    def test_a_folder_of_large_files_is_read_by_several_processes(self, archive, tmp_path, monkeypatch):
        monkeypatch.setattr(answer_files, "BYTES_WORTH_PROCESSES", 0)
        archive.rank(A, B).export(1)
        (folder := tmp_path / "crawl/archive").mkdir(parents=True)
        (folder / "1.warc").write_bytes(redirect(A, C))
        (folder / "2.warc.open").write_bytes(record(C) + record(B)[:-99])
        found = captured(load_settings(overrides=archive.overrides | {"engine.workers": 2}), [folder.parent])
        assert (states(found), "2.warc.open is cut short" in found.describe()) == ({A: "captured", B: "missed"}, True)

    def test_retries_end_and_need_a_new_report(self, archive):
        archive.rank(A, B, C).export(1)
        first = [record(A), record(B, 503), record(C, 404)]
        archive.report(*first)
        assert delta(archive, 2) == [B, C]
        archive.report(*first, night=night(1))
        deltas = [delta(archive, 3)]
        for number in (4, 5, 6):
            archive.report(record(B, 503), record(C, 404))
            deltas.append(delta(archive, number))
        assert deltas == [[], [B], [B], []]

    def test_a_crawl_answers_only_for_the_list_that_it_was_of(self, archive):
        archive.rank(A, B, C).export(1)
        archive.rank(A, B, C, D, page("e"), day=2).export(2)
        assert states(archive.report(record(D), record(A))) == {A: "captured", D: "captured", page("e"): "missed"}
        full = archive.report(record(B))
        assert (full.is_full_list, states(full)[C]) == (True, "missed")

    def test_a_late_report_is_of_the_night_that_was_out_when_the_crawl_ran(self, archive):
        first = START + timedelta(hours=22)
        exports.export(archive.rank(A, B).settings, night(1), now=first)
        exports.export(archive.settings, night(1), now=first + timedelta(hours=5))
        exports.export(archive.rank(A, B, C, day=2).settings, night(2), now=first + timedelta(days=1))
        found = archive.report(record(A, at=first + timedelta(hours=1)))
        assert (found.night, states(found)) == (night(1), {A: "captured", B: "missed"})
        assert delta(archive, 3) == [B]

    def test_a_miss_returns_from_a_closed_collection_or_past_the_budget_but_not_once_blocked(self, archive):
        archive.rank(A, B, end=START).rank(C, D, collection="fire").rank(page("e"), collection="storm").export(1)
        assert list(states(archive.report(record(A), collection="flood"))) == [B, A]
        archive.report(record(C, 500), collection="fire")
        archive.rank(page("f"), C, D, collection="fire", day=2).decide("block", D)
        second = archive.export(2, max_per_collection=1)
        assert sorted(listed(second / "delta")) == [B, C, page("f")]
        assert listed(second / "collections/flood/delta") == [B]
        before = contents(second)
        archive.report(record(B), record(C))
        assert contents(exports.rebuild(archive.settings, night(2)).folder) == before

    def test_the_wrong_files_record_nothing_and_a_crawl_that_got_nothing_misses_all(self, archive):
        with pytest.raises(LakeError, match="No night has been exported"):
            archive.report(record(A))
        archive.rank(A).export(1)
        assert "no exported seed" in archive.report(record(B)).describe()
        assert "no exported seed" in archive.report(record(A)[:-50]).describe()
        with pytest.raises(LakeError, match="Did you mean 'flood'"):
            archive.report(record(A), collection="flod")
        assert archive.rows("captures") == {}
        assert states(archive.report(record("", None, "software: wget", kind="warcinfo"))) == {A: "missed"}
