import pytest

from groundswell.app.cli.main import main
from groundswell.app.demo.folder import claim
from groundswell.lake import Lake


def listing(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("taken", ["lake", "notes", "notes/SIMULATED.txt"])
def test_what_the_demo_did_not_make_is_refused_untouched(lake, tmp_path, capsys, taken):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/SIMULATED.txt").write_text("My own notes")
    before = listing(tmp_path)
    assert main(["demo", "--lake", taken]) == 1
    assert "the demo did not make it" in capsys.readouterr().err
    assert listing(tmp_path) == before


def test_each_run_starts_afresh_and_keeps_the_lake_before(settings):
    folder = settings.lake.path
    assert claim(folder) is None
    (folder / "notes.txt").write_text("Mine")
    for run in ("1", "2"):
        (Lake.open(settings, create=True).root / "store").mkdir()
        (folder / "store/posts").write_text(run)
        assert claim(folder) == folder / "earlier" / run
        assert not Lake.exists(settings)
    assert [(folder / "earlier" / run / "store/posts").read_text() for run in "12"] == ["1", "2"]
    assert (folder / "notes.txt").read_text() == "Mine"


@pytest.mark.parametrize("option", ["--set=topics.top=5", "--config=a.toml", "--stream=a", "--lake=s3://bucket/lake"])
def test_other_settings_are_refused(tmp_path, capsys, option):
    assert main(["demo", option]) == 1
    assert "--lake" in capsys.readouterr().err
    assert listing(tmp_path) == {}
