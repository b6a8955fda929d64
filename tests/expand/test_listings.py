import re
from datetime import UTC, datetime, timedelta

import pytest

from groundswell.crawl.expand import wikipedia
from groundswell.crawl.expand.wikipedia import references
from groundswell.net import pacing
from support.collecting import (
    Collecting,
    event,
    quick_gates,  # noqa: F401
)
from support.loopback import Loopback, Reply
from support.mediawiki import mediawiki

A, B, C = (f"https://{name}.example/story" for name in ("news", "gov", "blog"))
ARTICLES = {
    "Lagos floods": f"""The Lagos flood.<ref name="a">[{A}?id=1&x=2 Rain falls]</ref> More.<ref name="a"/>
Later.<ref>[https://web.archive.org/web/2020/{A}2 Saved] from [{A}2 the original]</ref><ref>{B}</ref><ref>A book.</ref>
<references/>
* [https://shop.example/ An external link]""",
    "Timeline of the Lagos floods": f"Lagos flood by day.<ref>[{B}/day Day one]</ref><references/>",
    "Nigeria": f"A country. Lagos had a flood.<ref>[{A}/nigeria Facts]</ref><ref>[{C} Blog]</ref><references/>",
    "Cats": f"Cats.<ref>[{C}/cats Cats]</ref><references/>",
}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with mediawiki(tmp_path_factory.mktemp("wiki"), ARTICLES) as address:
        yield address


@pytest.fixture
def server():
    with Loopback() as server:
        yield server


def listing(tmp_path, **services):
    """The links that are found are made up, so none is fetched."""
    settings = {f"collections.{name}": value for name, value in {**services, "max_links": 0}.items()}
    return Collecting(tmp_path, settings)


def test_references_from_a_real_mediawiki(tmp_path, api, monkeypatch):
    monkeypatch.setattr(wikipedia, "LARGEST_PAGE", 1)
    trial = listing(tmp_path, wikipedia=api).open("lagos", "lagos flood")
    assert trial.expand().errors == []
    assert trial.seeds() == [B, f"{B}/day", f"{A}2", f"{A}?id=1&x=2"]
    row = trial.candidates()[f"{A}?id=1&x=2"]
    assert (row["origins"], row["post_classes"], row["text"]) == (["wikipedia"], ["P1An"], "Rain falls")
    reputation = ("n_citing_articles", "n_wikipedia_articles", "n_domain_references", "n_references")
    assert [row[name] for name in reputation] == [2, 3, 2, 3]
    assert trial.table("found_links").filter(posted_url=B)["found_in"].item() == "Lagos floods"
    assert not trial.expand().found


def test_a_topic_without_an_article_gets_no_references(tmp_path, api):
    trial = listing(tmp_path, wikipedia=api).open("country", "country flood")
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    trial.publish_events(event("a", "lagos flood") | {"onset": tomorrow, "last_seen": tomorrow})
    assert trial.expand().errors == []
    assert trial.table("expansions")["n_found"].to_list() == [0, 0]


def test_a_real_mediawiki_that_lags_is_left_alone(tmp_path, api, monkeypatch):
    monkeypatch.setattr(wikipedia, "MAXLAG_SECONDS", -2)
    trial = listing(tmp_path, wikipedia=api).open("lagos", "lagos flood").open("other", "nigeria")
    (error,) = trial.expand().errors
    assert "throttled until" in error


def test_a_lag_is_waited_out_and_a_removed_reference_goes(tmp_path, server):
    def cited(*links):
        notes = "".join(f'<li id="cite_note-1"><a class="external" href="{link}">x</a></li>' for link in links)
        return Reply({"parse": {"text": notes}})

    lag = Reply({"error": {"code": "maxlag"}}, headers={"Retry-After": 0})
    hit = Reply({"query": {"search": [{"title": "Lagos flood", "timestamp": "2020-01-06T10:00:00Z"}]}})
    server.on("/api.php", lag, hit, cited(A, B), hit, cited(A))
    trial = listing(tmp_path, wikipedia=server.url("/api.php")).open("lagos", "lagos flood")
    trial.overrides["net"]["retries"] = 1
    trial.expand()
    assert trial.seeds() == [B, A]
    assert {seen.query["maxlag"] for seen in server.seen} == {"5"}
    trial.let_time_pass("expansions", 7)
    trial.expand()
    assert trial.seeds() == [A]


@pytest.mark.parametrize(("contact", "a_minute"), [("", 9), ("The archive", 9), ("me@archive.example", 199)])
def test_wikimedia_is_asked_no_faster_than_it_allows(tmp_path, server, monkeypatch, contact, a_minute):
    assert [bool(wikipedia.WIKIMEDIA.search(host)) for host in ("sv.wikipedia.org", "mywikipedia.org")] == [True, False]
    pauses = []
    monkeypatch.setattr(wikipedia, "WIKIMEDIA", re.compile(server.host))
    monkeypatch.setattr(pacing.Pace, "pause", lambda _, seconds: pauses.append(seconds))
    server.on("/api.php", Reply({"query": {"search": []}}))
    trial = listing(tmp_path, wikipedia=server.url("/api.php")).open("lagos", "lagos flood")
    trial.overrides["net"]["contact"] = contact
    trial.expand()
    assert pauses == [60 / a_minute]


def test_a_saved_copy_counts_only_when_it_is_all_there_is():
    saved = "//web.archive.org/web/2020/http://a.example/"
    html = f'<li id="cite_note-1"><style>.x{{}}</style><a class="external text" href="{saved}">Saved</a></li>'
    assert references(html) == {f"https:{saved}": "Saved"}


def test_search_results_are_paged_and_keep_their_best_rank(tmp_path, server):
    pages = {"1": [A, B], "2": [B, C]}
    server.on(
        "/search",
        lambda seen: Reply({"results": [{"url": u, "title": "Flood"} for u in pages.get(seen.query["pageno"], [])]}),
    )
    trial = listing(tmp_path, searxng=server.url()).open("lagos", "lagos & flood -movie")
    trial.expand()
    assert {url: row["search_rank"] for url, row in trial.candidates().items()} == {A: 1, B: 2, C: 3}
    assert dict(server.seen[0].query) == {"q": "lagos & flood", "format": "json", "pageno": "1"}
    assert server.seen[0].headers["Accept-Language"]
    pages = {"1": [C, A]}
    trial.let_time_pass("expansions", 7)
    trial.expand()
    assert {url: row["search_rank"] for url, row in trial.candidates().items()} == {A: 1, B: 2, C: 1}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("Forbidden", 403), "search.formats"),
        (Reply({"results": [], "unresponsive_engines": [["bing", "timeout"]]}), "engines did not answer"),
        (Reply("<html>"), "not JSON"),
    ],
)
def test_a_failing_search_is_explained_and_tried_again_later(tmp_path, server, reply, cause):
    server.on("/search", reply, Reply({"results": [{"url": A}]}))
    trial = listing(tmp_path, searxng=server.url()).open("lagos", "lagos flood")
    assert cause in trial.expand().describe()
    assert not trial.expand().found
    trial.let_time_pass("expansions", 7)
    trial.expand()
    assert trial.seeds() == [A]
