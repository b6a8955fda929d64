"""Failed gates that have no row in the ledger."""

import shutil

import pytest
from lxml import html

from groundswell.app.cli.main import main
from groundswell.errors import GateError
from groundswell.lake.gates import gate
from groundswell.ops.monitoring.alerts import raise_alerts
from groundswell.report.flow import write_report
from support.collecting import quick_gates  # noqa: F401
from support.exporting import Archive, page
from support.posts import frame, post


def told(archive, capsys):
    """What `status` and the report's front page say."""
    capsys.readouterr()
    assert main(["status"]) == 0
    return capsys.readouterr().out, html.parse(write_report(archive.settings).index).getroot().text_content()


@pytest.fixture
def archive(tmp_path):
    (tmp_path / "posts.csv").write_text(f"created_at,text\n2020-01-01T00:00Z,Flood {page('a')}")
    assert main(["ingest", "posts.csv"]) == main(["collect", "flood"]) == main(["run", "--only", "topics"]) == 0
    return Archive(tmp_path)


def test_a_stopped_export_is_told_until_one_succeeds(archive, capsys):
    with pytest.raises(GateError):
        archive.rank("https://b.example/two\nlines").export(1)
    for table in ("seeds", "collections"):
        shutil.rmtree(archive.lake.folder("tables", table))
    status, front = told(archive, capsys)
    assert ("The gate stopped the export stage" in status, "A gate stopped export" in front) == (True, True)
    assert raise_alerts(archive.settings)["title"].to_list() == ["The gate stopped the export stage"]
    archive.export(1)
    status, front = told(archive, capsys)
    assert (status, "Every stage passed its gate" in front) == ("", True)


def test_so_are_rows_that_a_table_refused(archive, capsys):
    with pytest.raises(GateError):
        gate(archive.lake, "posts", frame([post(1, via=None)]))
    status, front = told(archive, capsys)
    assert ("The gate stopped new posts" in status, "A gate stopped posts" in front) == (True, True)
