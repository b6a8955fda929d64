import json
from datetime import timedelta

import feedparser
import polars as pl
import pytest
from prometheus_client.parser import text_string_to_metric_families

from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.errors import GateError, GroundswellError
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import table_files
from groundswell.lake.results import read_slice, write_slice
from groundswell.ops.monitoring.alerts import feed_file, raise_alerts
from groundswell.ops.monitoring.metrics import MEANINGS
from groundswell.stages import pipeline
from groundswell.stages.topics import rank_tasks
from support.happenings import QUAKE, EventTrial, burst, chatter
from support.loopback import Loopback, Reply
from support.posts import at
from support.reporting import GAME

SECRET = "/hooks/T0/very-secret-path"
EVENT_TABLES = ("events", "event_history")


@pytest.fixture
def hook(monkeypatch):
    with Loopback() as server:
        monkeypatch.setenv("GROUNDSWELL_WEBHOOK", server.url(SECRET))
        server.on(SECRET, lambda _: Reply("ok"))
        yield server


@pytest.fixture(scope="module")
def tracked(tmp_path_factory):
    posts = chatter(range(32)) + burst(QUAKE, {30: 40, 31: 60}) + burst(GAME, {31: 40}, seed=1)
    trial = EventTrial(tmp_path_factory.mktemp("alerts")).add(posts)
    pipeline.run(pipeline.Request(trial.settings, only=["events"]), say=lambda _: None)
    return trial


@pytest.fixture
def quake(tracked):
    table = StoreTable(tracked.lake, "alerts")
    table.delete(table.scan().collect())
    files = {path: path.read_bytes() for name in EVENT_TABLES for path in table_files(tracked.lake, name)}
    yield tracked
    aliases_file(tracked).unlink(missing_ok=True)
    for path, content in files.items():
        path.write_bytes(content)


def aliases_file(trial):
    return trial.lake.folder("tables", "event_aliases") / "event_aliases.parquet"


def change_events(trial, **columns):
    for path in (path for name in EVENT_TABLES for path in table_files(trial.lake, name)):
        pl.read_parquet(path.read_bytes()).with_columns(**columns).write_parquet(path)


def test_a_new_event_is_sent_once_and_is_in_the_feed(quake, hook):
    first = raise_alerts(quake.settings, at(32))
    assert raise_alerts(quake.settings, at(32.25)).is_empty()
    (sent,) = hook.seen
    body = json.loads(sent.body)
    assert "earthquake" in body["title"].lower()
    ids = {event["kind"]: event["event_id"] for event in quake.events()}
    assert ids.keys() == {"news", "game"}
    assert (body["kind"], body["subject"]) == ("event", ids["news"])
    assert sent.headers["Idempotency-Key"] == body["alert_id"] == first["alert_id"].item()
    feed = feedparser.parse(feed_file(quake.lake).read_bytes())
    assert not feed.bozo
    assert [entry.title for entry in feed.entries] == [body["title"]]


def test_a_backfill_sends_none(quake, hook):
    assert raise_alerts(quake.settings, at(40)).is_empty()
    assert hook.seen == []


@pytest.mark.parametrize("has_alias", [True, False])
def test_an_event_that_a_replay_renames_is_known_by_its_alias(quake, has_alias):
    old = raise_alerts(quake.settings, at(32))["subject"].item()
    change_events(quake, event_id=pl.col("event_id").replace(old, "renamed"))
    if has_alias:
        write_slice(pl.DataFrame({"old_id": [old], "event_id": ["renamed"]}), aliases_file(quake))
    assert raise_alerts(quake.settings, at(33)).is_empty() == has_alias


def test_a_near_miss_is_sent_only_once_it_earns_a_collection(quake):
    per_week, window = pl.col("per_week"), pl.col("window_start")
    change_events(quake, per_week=per_week + 20)
    assert raise_alerts(quake.settings, at(32)).is_empty()
    for path in table_files(quake.lake, "event_history"):
        rows = read_slice(path)
        write_slice(pl.concat([rows, rows.with_columns(window + timedelta(hours=8), per_week - 20)]), path)
    assert raise_alerts(quake.settings, at(40)).height == 1


@pytest.mark.parametrize("refusal", [Reply(status=503), Reply(status=302, headers={"Location": "/elsewhere"})])
def test_a_refused_alert_goes_with_the_next_run_and_the_url_stays_secret(quake, hook, refusal):
    hook.on(SECRET, refusal, Reply("ok"))
    with pytest.raises(GroundswellError, match="The webhook failed") as failure:
        raise_alerts(quake.settings, at(32))
    assert "secret" not in str(failure.value)
    for _ in range(2):
        raise_alerts(quake.settings, at(32.25))
    assert [seen.path for seen in hook.seen] == [SECRET, SECRET]
    assert hook.seen[0].body == hook.seen[1].body
    assert not any(b"secret-path" in path.read_bytes() for path in quake.lake.root.rglob("*") if path.is_file())


def test_markup_in_a_label_stays_text(quake, hook):
    label = "<!channel> @all <script>alert(1)</script> & \x01"
    change_events(quake, label=pl.lit(label))
    raise_alerts(quake.settings, at(32))
    body = json.loads(hook.seen[0].body)
    assert body["title"] == f"New event: {label}"
    assert "<" not in body["text"]
    assert "@all" not in body["text"]
    assert b"<script" not in feed_file(quake.lake).read_bytes()


def test_a_gate_that_keeps_failing_is_sent_once(tmp_path, monkeypatch):
    trial = EventTrial(tmp_path, {"topics.method": "enblogue"}).add(chatter(range(3)) + burst(QUAKE, {1: 40, 2: 60}))
    measure = rank_tasks.measure
    monkeypatch.setattr(rank_tasks, "measure", lambda *given: measure(*given).with_columns(pl.col("n_both") + 1000))
    kinds = []
    for hour in (2, 3):
        with pytest.raises(GateError):
            trial.run(end=at(hour))
        assert raise_alerts(trial.settings, at(30)).is_empty()
        kinds += raise_alerts(trial.settings, at(hour)).select("kind", "subject").rows()
    assert kinds == [("gate", "topics")]


def test_each_silence_of_a_source_is_sent_once(lake):
    settings = load_settings(overrides={"lake.path": lake.root, "crawl.sources.it.type": "hackernews"})

    def titles_after_poll(polled, now):
        poll = {"source": "it", "started_at": at(polled), "complete_until": at(polled), "state": "ok", "n_added": 9}
        StoreTable(lake, "polls").upsert(pl.DataFrame([poll]))
        return raise_alerts(settings, at(now))["title"].to_list()

    silent = ["Source it is not polled"]
    moments = [(0, 0.1), (0, 1), (0, 2), (3, 3.1), (3, 4)]
    assert [titles_after_poll(*moment) for moment in moments] == [[], silent, [], [], silent]


def test_prometheus_reads_the_metrics(tracked, tmp_path):
    where = ["--lake", str(tracked.lake.root), "--stream", tracked.lake.stream]
    assert main(["metrics", "--output", "run.prom", "--set", "crawl.sources.it.type=hackernews", *where]) == 0
    families = list(text_string_to_metric_families((tmp_path / "run.prom").read_text()))
    values = {
        (sample.name.removeprefix("groundswell_"), sample.labels.get("stage"), sample.labels.get("state")): sample.value
        for family in families
        for sample in family.samples
    }
    assert values["windows", "topics", "done"] == 32
    assert values["windows", "topics", "failed"] == 0
    assert values["newest_window_timestamp_seconds", "events", None] == at(31).timestamp()
    assert values["run_success", "events", None] == 1
    assert 0 < values["run_duration_seconds", "topics", None] < timedelta(hours=1).total_seconds()
    assert (values["open_events", None, None], values["source_up", None, None]) == (1, 0)
    assert values["other_open_events", None, None] == 1
    assert {name for name, _, _ in values} <= set(MEANINGS)


def test_a_source_that_is_catching_up_is_not_silent(lake):
    settings = load_settings(overrides={"lake.path": lake.root, "crawl.sources.it.type": "hackernews"})
    raised = []
    for hour, n_added in [(20, 9), (21, 0)]:
        poll = {"source": "it", "started_at": at(hour), "complete_until": at(1), "state": "behind", "n_added": n_added}
        StoreTable(lake, "polls").upsert(pl.DataFrame([poll]))
        raised.append(raise_alerts(settings, at(hour + 0.1)).height)
    assert raised == [0, 1]
