"""Which events earn a collection, and when."""

import polars as pl
import pytest

from groundswell import Groundswell
from groundswell.config.collections import CollectionSettings
from groundswell.lake.contracts import contract
from groundswell.stages.collections.method.choosing import deserving
from support.collecting import event
from support.happenings import FLOOD, QUAKE, EventTrial, burst, chatter
from support.posts import at

WEEK = 7 * 24


def rise(event_id, hour, per_week, **fields):
    return event(event_id, "lagos flood", hour, per_week=per_week, **fields)


def chosen(rises, **settings):
    history = pl.DataFrame(rises, contract("event_history").polars_schema)
    return dict(deserving(history, CollectionSettings(**settings)).select("event_id", "window_start").rows())


def run(trial, end=None):
    Groundswell(settings=trial.overrides).run(end=end, only="collections")
    return trial.table("collections")


@pytest.mark.parametrize(
    ("per_week", "wanted"),
    [(0, []), (2, ["rare"]), (7, ["rare", "usual"]), (30, ["rare", "usual", "common"])],
)
def test_a_higher_dial_adds_commoner_news(per_week, wanted):
    rises = [rise("rare", 0, 1), rise("usual", 1, 5), rise("common", 2, 20)]
    assert list(chosen(rises, per_week=per_week)) == wanted


def test_weak_news_opens_nothing_however_rare():
    rises = [rise("weak", 0, 0.1, strength=1.4), rise("strong", 0, 0.1, strength=1.5)]
    assert list(chosen(rises, min_strength=1.5)) == ["strong"]


def test_an_event_earns_its_collection_when_it_first_is_rare_enough():
    assert chosen([rise("a", 0, 20), rise("a", 1, 4), rise("a", 2, 1)]) == {"a": at(1)}


def test_once_the_budget_is_overspent_only_much_rarer_news_opens_one():
    busy = [rise(f"busy {hour}", hour, 2.9) for hour in range(20)]
    found = chosen([*busy, rise("disaster", 21, 2), rise("later", 2 * WEEK, 2.9)], per_week=4)
    assert list(found) == [*(f"busy {hour}" for hour in range(5)), "disaster", "later"]


def test_quiet_weeks_let_in_commoner_news_but_none_beyond_the_dial():
    rises = [rise("early", 0, 3.9), rise("late", 9 * WEEK, 3.9), rise("common", 9 * WEEK, 4.1)]
    assert list(chosen(rises, per_week=4)) == ["late"]


def test_later_news_changes_no_earlier_choice():
    rises = [rise(f"event {n}", 20 * n, n * 7 % 9 + 0.5) for n in range(40)]
    whole = chosen(rises, per_week=5)
    assert 0 < len(whole) < len(rises)
    for n in range(1, len(rises)):
        assert chosen(rises[:n], per_week=5) == {own: time for own, time in whole.items() if time < at(20 * n)}


def test_only_news_opens_a_collection(tmp_path):
    advert = burst(["voucher", "Zalando", "discount", "sneakers"], {30: 40, 31: 40}, links=["https://shop.example/a"])
    trial = EventTrial(tmp_path).add(chatter(range(32)) + advert + burst(QUAKE, {30: 15}, seed=1))
    opened = run(trial)["event_id"].to_list()
    strongest, news, *_ = trial.table("events").sort("strength", descending=True).to_dicts()
    assert (strongest["kind"], news["kind"]) == ("advert", "news")
    assert opened == [news["event_id"]]


def test_hourly_runs_and_one_backfill_open_the_same_collections_at_the_same_times(tmp_path):
    posts = chatter(range(35)) + burst(QUAKE, {30: 4, 31: 12, 32: 30, 33: 20}) + burst(FLOOD, {33: 25, 34: 25}, seed=1)
    hourly, backfill = EventTrial(tmp_path / "hourly"), EventTrial(tmp_path / "backfill").add(posts)
    first_listed = {}
    for hour in range(31, 36):
        hourly.add(each for each in posts if each["created_at"] < at(hour))
        first_listed = dict.fromkeys(run(hourly, at(hour))["collection"], at(hour)) | first_listed
    assert sorted(first_listed.values()) == [at(32), at(34)]
    assert dict(run(backfill).select("collection", "opened_at").rows()) == first_listed
    assert hourly.table("collections").rows() == backfill.table("collections").rows()
