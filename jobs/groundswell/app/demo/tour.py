"""Takes a simulated world through the whole loop, by the calls that the commands make."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from groundswell.app.demo.folder import claim
from groundswell.app.demo.server import WorldServer, serving
from groundswell.app.demo.web import FEED
from groundswell.app.demo.world import ENCYCLOPEDIA, SEARCH, SOCIAL, World
from groundswell.config import Settings
from groundswell.config.loading import nested, validated
from groundswell.crawl import crawl
from groundswell.crawl.expand import expand, fetch_links_of_voices
from groundswell.crawl.tracking.flow import follow_voices, track
from groundswell.curation.exports import export
from groundswell.errors import GroundswellError
from groundswell.report import write_report
from groundswell.stages import pipeline
from groundswell.text.counts import counted

TOKEN_VARIABLE = "GROUNDSWELL_DEMO_TOKEN"
Say = Callable[[str], object]


@dataclass(frozen=True)
class Tour:
    settings: Settings
    server: WorldServer
    """Stopped. It has the world, and the requests that it served."""


def settings_for(world: World, lake: Path) -> Settings:
    """No settings file is read, so every address is the world's own."""
    lookback = 2 * (world.end - world.start)
    feeds = [world.url(site.name, FEED) for site in world.sites.values() if site.followers]
    social = {"type": "mastodon", "server": world.url(SOCIAL), "token_env": TOKEN_VARIABLE}
    values = {
        "lake.path": lake,
        "crawl.sources.social": {**social, "lookback": lookback},
        "crawl.sources.news": {"type": "feed", "urls": feeds, "lookback": lookback},
        "collections.wikipedia": world.url(ENCYCLOPEDIA, "/w/api.php"),
        "collections.searxng": world.url(SEARCH),
        "net.allow_hosts": list(world.hosts),
        # A town is small, and nobody waits ten minutes for a demo.
        "tracking.top": 12,
        "tracking.max_requests": 120,
        "tracking.every": "0s",
        # The servers are our own. Their rate limit still holds.
        "net.api_delay_seconds": 0,
        "net.page_delay_seconds": 0,
    }
    return validated(nested(values))


def take_tour(lake: Path, say: Say) -> Tour:
    if aside := claim(lake):
        say(f"The last demo's lake is now in {aside}.")
    # Mastodon searches text only for those who sign in.
    os.environ[TOKEN_VARIABLE] = "simulated-token"
    with serving(datetime.now(UTC).replace(minute=0, second=0, microsecond=0)) as server:
        world, settings = server.world, settings_for(server.world, lake)

        def tell(lines: str) -> None:
            say("\n".join(f"     {line}" for line in lines.splitlines()))

        say(
            f"Simulating two days on a Mastodon server and {len(world.sites)} sites, at 127.0.0.1:{world.port}.\n"
            "Every account, site and event is made up, and no request leaves this machine.\n"
        )
        say("1/8  Crawling the timeline and the feeds, within the rate limit")
        polls = crawl(settings)
        _stop_at(polls["error"].drop_nulls().to_list())
        tell("\n".join(f"{poll['source']}: {poll['n_added']:,} posts" for poll in polls.to_dicts()))
        say("2/8  Finding topics, first stories and events, and opening collections")
        pipeline.run(pipeline.Request(settings, only=["collections"]), say=tell)
        say("3/8  Searching, reading threads and references, and fetching each link to WARC")
        expanded = expand(settings)
        _stop_at(expanded.errors)
        tell(expanded.describe())
        say("4/8  Fetching the likeliest authors' histories and follows, ranking them, and tracking the top")
        voices = follow_voices(settings)
        _stop_at(voices.errors)
        tell(voices.describe())
        say("5/8  An eyewitness posts again. Reading the tracked authors, and fetching their links")
        server.social.post_drafts()
        voices = track(settings)
        _stop_at(voices.errors)
        tell(f"{voices.describe()}\nFetched {counted(fetch_links_of_voices(settings).total(), 'link')}.")
    say("6/8  Ranking the seeds, and profiling the collections")
    stages: list[str] = []
    pipeline.run(pipeline.Request(settings, only=["profiles"]), say=stages.append)
    tell("\n".join(stages[-2:]))
    say("7/8  Exporting tonight's lists")
    tell(export(settings).describe())
    say("8/8  Writing the report")
    tell(f"Open {write_report(settings).index}")
    return Tour(settings, server)


def _stop_at(errors: list[str]) -> None:
    if errors:
        raise GroundswellError(f"The demo's crawl failed: {errors[0]}")
