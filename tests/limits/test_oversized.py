import pytest

from groundswell.app.cli.main import main
from groundswell.lake.posts import PostStore
from support import valid_inputs as valid
from support.oversized import CASES, outcome, write


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_costs_little_and_names_the_limit(name, capped, tmp_path):
    path = write(name, tmp_path)
    said, peak = capped.call(outcome, path)
    path.unlink()
    assert CASES[name].outcome in said
    assert peak < 1 << 30


def test_a_refusal_leaves_the_lake_as_it_was(lake, tmp_path, capsys):
    def files():
        return {path: path.read_bytes() for path in lake.root.rglob("*") if path.is_file() and path.stat().st_size}

    (tmp_path / "first.csv").write_bytes(valid.CSV)
    (tmp_path / "second.jsonl").write_bytes(valid.TWEETS)
    assert main(["ingest", "first.csv", "--lake", str(lake.root)]) == 0
    before = files()
    for name in ("endless.csv", "deep.json", "entities.rss", "bomb.jsonl.zst", "bomb.zip"):
        assert main(["ingest", "second.jsonl", str(write(name, tmp_path)), "--lake", str(lake.root)]) != 0
        assert CASES[name].outcome in " ".join(capsys.readouterr().err.split())
        assert files() == before
        (tmp_path / name).unlink()
    assert PostStore(lake).scan().collect().height == 2
