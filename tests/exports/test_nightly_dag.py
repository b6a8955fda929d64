import json
from datetime import UTC, datetime

import pytest

from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.lake import Lake
from support.exporting import listed, page
from support.loopback import Loopback

COLLECT = ["collect", "flood", "--query", "flood"]


@pytest.fixture
def archive():
    with Loopback() as server:
        yield server


@pytest.mark.airflow
def test_the_nightly_dag_exports_the_night_on_which_the_clocks_change(airflow, archive, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text(
        '[export]\ncutoff = "21:30"\ntime_zone = "America/New_York"\n'
        f'[archives]\ncdx = ["{archive.url("/cdx")}"]\n[lake]\nlease_wait = "1s"\n'
    )
    posts = [f"2020-03-09T01:29Z,The flood rises {page('a')}", f"2020-03-09T01:30Z,The flood falls {page('b')}"]
    (tmp_path / "posts.csv").write_text("\n".join(["created_at,text", *posts]))
    assert [main([*command, "--config", str(config)]) for command in (["ingest", "posts.csv"], COLLECT)] == [0, 0]

    # The lookups fail, since another process has their lease, and the export goes ahead.
    with Lake.open(load_settings(config)).lease("lookups"):
        states, log = airflow.run_dag("groundswell_nightly", config, "2020-03-09T01:30:00+00:00")
    tasks = ("seeds", "rechecks", "checked", "export", "profiles")
    assert states == {(task, -1): "success" for task in tasks} | {("lookups", -1): "failed"}, log
    assert airflow.query(
        "SELECT data_interval_start, data_interval_end FROM dag_run WHERE dag_id = 'groundswell_nightly'"
    ) == [(datetime(2020, 3, 8, 2, 30, tzinfo=UTC), datetime(2020, 3, 9, 1, 30, tzinfo=UTC))]
    latest = tmp_path / "lake/exports/latest"
    manifest = json.loads((latest / "manifest.json").read_text())
    assert (manifest["night"], manifest["cutoff"]) == ("2020-03-08", "2020-03-09T01:30:00Z")
    assert listed(latest) == [page("a")]
    assert airflow.signals("groundswell_nightly") == [("export", "groundswell_exports")]
