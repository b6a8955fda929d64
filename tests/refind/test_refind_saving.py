import json
from datetime import timedelta
from pathlib import Path

import pytest

from groundswell.app.cli.main import main
from groundswell.app.scheduled.refind import save_search_results
from groundswell.crawl.expand.searches import save_results
from groundswell.errors import GroundswellError
from groundswell.stages.collections.openings import close_by_hand
from groundswell.stages.refind.vanishing import vanishing_rates
from support.collecting import Collecting
from support.loopback import Loopback, Reply
from support.posts import START


def listing(numbers):
    results = [{"url": f"https://news.example/{number}"} for number in numbers]
    return lambda seen: Reply({"results": results if seen.query["pageno"] == "1" else []})


@pytest.fixture
def server():
    with Loopback() as server:
        yield server


@pytest.fixture
def trial(tmp_path, server):
    return Collecting(tmp_path, {"collections.searxng": server.url()}).open("lagos", "lagos flood")


def test_saved_days_give_rates_and_how_fast_links_vanish(trial, server, capsys):
    server.on("/search", listing(range(16)))
    assert save_results(trial.settings, START).describe() == "Saved 16 results of 1 search."
    assert trial.table("search_results")["page"].to_list() == [1] * 10 + [2] * 6
    assert vanishing_rates(trial.lake) == {}

    server.on("/search", listing(range(12, 20)))
    assert save_results(trial.settings, START + timedelta(hours=1)).n_searches == 0
    save_results(trial.settings, START + timedelta(days=2))
    # A quarter is left after two days.
    assert vanishing_rates(trial.lake) == {"lagos": 0.5}
    assert main(["refind", "--format", "jsonl"]) == 0
    day, week, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(day.values()) == ["lagos flood", "general", "day", 0.75, 0.5]
    assert week["replacement_rate"] is None


def test_each_open_query_is_asked_once_as_plain_words(trial, server):
    trial.open("twin", "lagos flood OR !!g levee").open("everything").open("past", "old storm")
    close_by_hand(trial.lake, "past")
    trial.overrides["refind.verticals"] = "general,news"
    server.on("/search", listing([1]))
    save_results(trial.settings)
    asked = [seen.query["q"] for seen in server.seen if seen.query["pageno"] == "1"]
    assert asked == ["lagos flood", "!news lagos flood", "g levee", "!news g levee"]
    assert trial.table("search_results")["collection"].to_list() == ["lagos"] * 2 + ["twin"] * 4


def test_the_dag_task_fails_after_saving_the_rest_and_a_retry_completes_it(trial, server):
    trial.open("quake", "tokyo earthquake")
    assert "Nothing to save" in save_search_results()
    net = "[net]\nallow_hosts = ['127.0.0.1']\napi_delay_seconds = 0\n"
    Path("groundswell.toml").write_text(f"[collections]\nsearxng = '{server.url()}'\n{net}")
    server.on("/search", Reply(status=403), listing([1, 2]))
    with pytest.raises(GroundswellError, match="'lagos flood' in general: SearXNG refuses JSON"):
        save_search_results()
    assert trial.table("search_results")["collection"].to_list() == ["quake"] * 2
    assert save_search_results() == "Saved 2 results of 1 search."
    assert main(["refind", "--save"]) == 0


def test_nothing_is_asked_unless_a_server_is_configured(lake, capsys):
    assert main(["refind", "--save"]) == main(["refind"]) == 1
    errors = capsys.readouterr().err
    assert "collections.searxng" in errors
    assert "refind --save" in errors
