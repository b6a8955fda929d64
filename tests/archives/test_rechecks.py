import asyncio
from datetime import timedelta

import pytest

from groundswell.app.cli.main import main
from groundswell.curation.archives.rechecks import recheck
from groundswell.net import Client
from groundswell.pages import fetch_pages
from support.archives import PROSE, article
from support.exporting import START, listed, rows_of
from support.loopback import Loopback, Reply, quick_net

DAY = timedelta(days=1)
NEWS = "By noon the dam had given way, and the governor ordered all of the villages downstream to be cleared at once."


def test_rot_and_drift_are_found_and_reorder_the_list(archive, site, capsys):
    later = {
        "/dead": Reply(status=404),
        "/same": Reply(article().replace("Sport", "Buy shoes")),
        "/soft": Reply(article("Page not found", "Sorry.")),
        "/busy": Reply(status=503),
        "/walled": Reply(article("Just a moment...", "")),
        "/live": Reply(article(text=f"{NEWS} {PROSE}")),
    }
    urls = [site.url(path) for path in later]
    for path, reply in later.items():
        site.on(path, Reply(article()), reply)

    async def crawl():
        async with Client(quick_net(), archive.lake) as client:
            await fetch_pages(client, urls, archive.lake)

    asyncio.run(crawl())
    archive.rank(*urls).export(1)
    options = [part for pair in archive.overrides.items() for part in ("--set", "{}={}".format(*pair))]
    assert (
        main(["export", "--check", *options, "--set", "archives.recheck=all", "--set", "archives.recheck_for=99999d"])
        == 0
    )
    assert "Re-checks: 1 alive, 1 changed, 2 gone, 2 unread." in capsys.readouterr().err
    latest = archive.lake.root / "exports/latest"
    assert listed(latest) == [site.url(path) for path in ("/live", "/same", "/busy", "/walled", "/dead", "/soft")]
    assert "Changing" in rows_of(latest / "seeds.csv")[0]["urgency_reasons"]
    assert (archive.rows("seed_checks")[urls[1]]["drift"], listed(latest / "delta")) == (0, [])


@pytest.mark.usefixtures("ungated")
class TestSchedule:
    def test_checks_grow_rarer_until_small_edits_add_up_to_a_change(self, archive, site):
        edits = [PROSE, PROSE, f"{PROSE} More soon.", f"{PROSE} More soon. Stay dry, all."]
        site.on("/a", *(Reply(article(text=text)) for text in edits))
        archive.rank(site.url("/a")).export(1)
        settings = archive.changed(recheck="all", recheck_for="17d")
        found = {day: recheck(settings, now=START + day * DAY).states for day in (0, 1, 2, 3, 6, 7, 14, 15, 16, 18)}
        assert {day: next(iter(states)) for day, states in found.items() if states} == {
            **dict.fromkeys((1, 3, 7, 16), "alive"),
            15: "changed",
        }

    def test_only_exported_seeds_that_were_crawled_and_still_stand_are_fetched(self, archive, site):
        urls = [site.url(path) for path in ("/crawled", "/blocked", "/@janedoe/1", "/from-a-file", "/over-budget")]
        for url in {*urls} - {urls[3]}:
            archive.resolve(url, url)
        archive.rank(*urls).decide("accept", urls[2])
        archive.export(1, max_per_collection=4)
        archive.decide("block", urls[1])
        for idle in ({"recheck": "none"}, {"time_limit": "0s"}):
            recheck(archive.changed(**idle), now=START + DAY)
        assert site.seen == []
        assert recheck(archive.settings, now=START + DAY).n_never_crawled == 1
        assert {seen.path for seen in site.seen} == {"/robots.txt", "/crawled"}

    def test_a_silent_site_is_gone_only_if_others_answer(self, archive, site):
        with Loopback() as silent:
            silent.on("*", Reply("half", cut_after=1))
            site.on("/robots.txt", Reply("half", cut_after=1), Reply(status=404))
            archive.rank(dead := silent.url("/a"), site.url("/a")).export(1)
            settings, states = archive.changed(recheck="all", recheck_for="999d"), []
            for day in (1, 100, 200, 300):
                recheck(settings, now=START + day * DAY)
                states.append(archive.rows("seed_checks")[dead]["state"])
        assert states == ["unread", "unread", "unread", "gone"]
