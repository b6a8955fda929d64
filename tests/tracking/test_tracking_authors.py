import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell import Groundswell
from groundswell.app.cli.main import main
from groundswell.app.scheduled.voices import follow_authors
from groundswell.crawl import crawl
from groundswell.crawl.expand import fetch_links_of_voices
from groundswell.crawl.tracking.flow import track
from groundswell.crawl.tracking.questions import swapped
from groundswell.crawl.tracking.summary import Swap
from groundswell.lake.contracts import contract
from groundswell.lake.posts import PostStore
from groundswell.sources.base import SourceError
from groundswell.stages.collections.links.leads import UNPROVEN
from groundswell.stages.collections.openings import close_by_hand
from support.collecting import (
    prose,
    quick_gates,  # noqa: F401
)
from support.following import Following, bare
from support.loopback import Loopback, Reply


def settings_file(trial, folder):
    path = folder / "tracking.toml"
    path.write_text(
        f'lake.path = "{trial.lake.root}"\nschedule.engine = "local"\ncollections.max_posts = 0\ntracking.top = 2\n'
        'net = {allow_hosts = ["127.0.0.1"], api_delay_seconds = 0, retries = 0}\n'
        f'crawl.sources.it = {{type = "mastodon", server = "{trial.service.url()}"}}\n'
    )
    return str(path)


def test_the_tracked_set_follows_the_ranks_and_its_history_is_kept(tmp_path, network):
    trial = Following(tmp_path, network, top=2, every="0s")
    assert trial.track("ada", "bob", "cy").swap == Swap(2, 2, 0)
    network.say("bob", "flood from bob")
    network.say("cy", "flood from cy")
    assert trial.track("cy", "ada", "bob").swap == Swap(2, 1, 1)
    assert list(network.asked()) == ["cy", "ada"] and network.asked()["ada"] == ["statuses"]
    assert trial.table("collection_posts").filter(via="tracking")["text"].to_list() == ["flood from cy"]
    trial.track("bob", "cy", "ada")
    spells = trial.table("tracked")
    assert list(zip(bare(spells["author"]), spells["rank"], spells["until"].is_null(), strict=True)) == [
        *(("ada", 1, False), ("bob", 2, False), ("cy", 1, True), ("bob", 1, True))
    ]
    close_by_hand(trial.lake, "flood")
    assert trial.track("bob", "cy").swap == Swap(0, 0, 2) and network.seen == []


def test_a_small_budget_reaches_everyone_in_turn_and_nobody_twice_too_soon(tmp_path, network):
    trial, read = Following(tmp_path, network, max_requests=3), []
    for _ in range(4):
        trial.track("ada", "bob", "cy")
        read += network.asked()
    assert read == ["ada", "bob", "cy"]


def test_a_tracked_author_who_opts_out_leaves_no_trace_in_the_store(tmp_path, network):
    trial = Following(tmp_path, network, every="0s")
    trial.fetch()
    trial.track("ada", "bob")
    network.opted_out.add("ada")
    trial.track("ada", "bob")
    for table in ("posts", "collection_posts", "tracked", "author_lookups"):
        assert "ada" not in bare(trial.table(table)["author"]) != []
    assert trial.edges() == set()


def test_an_opt_out_that_a_poll_sees_takes_the_authors_edges_too(tmp_path, network):
    network.follows.add(("eve", "bob"))
    trial = Following(tmp_path, network)
    trial.fetch()
    network.opted_out.add("ada")
    network.say("ada", "goodbye")
    crawl(trial.settings)
    trial.track("bob")
    assert trial.edges() == {("eve", "bob")}


def test_a_voices_links_are_candidates_only_if_the_post_or_the_page_is_on_the_topic(tmp_path, network):
    rng = random.Random(1)
    for number in range(30):
        network.say("dee", prose(number, 6), hours_ago=1)
        network.say(f"local{number}", f"flood {rng.choice(['sandbags', 'levee'])} {prose(-number, 3)}", hours_ago=1)
    trial = Following(tmp_path, network, max_links=4)
    with Loopback() as site:
        texts = {"/photos": "The flood from our roof.", "/sandbags": "", "/soup": "", "/aside": "The flood."}
        for path, text in texts.items():
            site.on(path, Reply(f"<html><title>{path}</title><p>{text} {prose(path)}</p></html>"))
        photos, sandbags, soup, aside = map(site.url, texts)
        posts = [f"my photos {photos}", f"sandbags on the levee {sandbags}", f"lunch {soup}"]
        for text in [*posts, *(f"advert {site.url(f'/{number}')}" for number in range(20))]:
            network.say("ada", text)
        network.say("bob", f"sandbags on the levee, says bob {aside}")
        trial.track("ada")
        assert trial.seeds() == [sandbags]
        assert [row["rejected"] for url, row in trial.candidates().items() if url != sandbags] == [UNPROVEN] * 4
        assert fetch_links_of_voices(trial.settings).total() == 5
    found = trial.candidates()
    assert {url: row["origins"] for url, row in found.items()} == {photos: ["voice"], sandbags: ["voice"]}
    [post] = found[photos]["post_ids"]
    assert "/ada/" in post
    trial.track("cy")
    assert trial.seeds() == [photos, sandbags]
    PostStore(trial.lake).delete(pl.DataFrame({"source": ["mastodon"], "id": [post]}))
    trial.advance()
    assert trial.seeds() == [sandbags] and trial.pending() == []


def test_crawl_fetches_scores_and_tracks(tmp_path, network, capsys):
    trial = Following(tmp_path, network)
    config = settings_file(trial, tmp_path)
    assert main(["crawl", "--config", config]) == 0
    line = "Voices: looked up 3 authors (6 posts, 6 follows); tracking 2 (2 new, 0 dropped); 15 requests."
    assert capsys.readouterr().err.splitlines()[-1] == line
    assert trial.table("tracked")["author"].to_list() == trial.table("voices").tail(3)["author"].to_list()[:2]
    trial.wait(1)
    assert Groundswell(config=config).crawl().expanded.voices.tracked.n_authors == 2
    trial.wait(1)
    network.statuses_for = dict.fromkeys(["ada", "bob", "cy"], 500)
    assert main(["crawl", "--config", config]) == 1
    assert "authors at it: the server answered with status 500." in capsys.readouterr().err


def test_the_dags_task_does_a_round(tmp_path, network, monkeypatch):
    trial = Following(tmp_path, network)
    monkeypatch.setenv("GROUNDSWELL_CONFIG", settings_file(trial, tmp_path))
    assert follow_authors().endswith("tracking 2 (2 new, 0 dropped); 15 requests.")
    trial.wait(1)
    assert track(trial.settings, 240).describe().endswith("0 requests. More is waiting for the next crawl.")
    network.statuses_for = dict.fromkeys(["ada", "bob", "cy"], 500)
    with pytest.raises(SourceError, match="status 500"):
        follow_authors()
    close_by_hand(trial.lake, "flood")
    assert follow_authors().endswith(" 0 requests.") and trial.table("tracked")["until"].null_count() == 0


@settings(max_examples=20)
@given(st.lists(st.sets(st.sampled_from("abcde")), max_size=6))
def test_the_spells_tell_who_was_tracked_at_every_swap(tops):
    spells, times = (
        contract("tracked").frame([]),
        [datetime(2030, 1, 1, tzinfo=UTC) + timedelta(n) for n in range(len(tops))],
    )
    for top, now in zip(tops, times, strict=True):
        wanted = contract("tracked").frame([{"collection": "c", "source": "s", "author": author} for author in top])
        changes = swapped(spells.filter(pl.col("until").is_null()), wanted, now)
        spells = pl.concat([spells, *changes]).unique(["author", "since"], keep="last")
    for top, now in zip(tops, times, strict=True):
        covering = spells.filter(pl.col("since") <= now, (pl.col("until") > now).fill_null(True))
        assert sorted(covering["author"]) == sorted(top)
