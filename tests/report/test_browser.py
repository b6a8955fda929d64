"""The report in headless Chromium, from a folder and from a web server."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from support.posts import at
from support.reporting import MARKUP


@pytest.fixture
def folder(reported):
    return reported.folder.as_uri()


@pytest.fixture(scope="module")
def served(reported):
    """Outlives every tab, which may still be loading when its test ends."""
    handler = partial(SimpleHTTPRequestHandler, directory=reported.root)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/report"
        server.shutdown()


def pages_of(reported):
    main_pages = ["index.html#2020-01-08T12:00", "events.html", "collections.html", "health.html"]
    return [*main_pages, "search.html?q=flood+onerror", reported.event("flood")["page"], "collections/levees.html"]


def chance_hour(reported):
    """One with a topic, in the chatter before the flood."""
    return max(start for start in reported.table("topics")["window_start"] if at(48) <= start < at(60))


def test_markup_stays_text_even_without_the_content_policy(reported, folder, visit):
    tab, quoting = visit(folder, "health.html", bypass_csp=True), []
    for name in pages_of(reported):
        tab.goto(f"{folder}/{name}")
        if name.startswith(("index", "search")):
            expect(tab.locator("main")).to_contain_text(MARKUP)
        assert tab.evaluate("window.ran") is None
        assert tab.locator("main img, main script, a[href^='javascript' i]").count() == 0
        assert tab.locator("main :is(b, i)", has_text=re.compile("witness|flood")).count() == 0
        quoting.append(tab.locator("main").text_content())
    for text in (MARKUP, "<b>witness", "<i>flood</i>"):
        assert text in quoting[0]
        assert text in quoting[-2]


def test_the_content_policy_stops_an_inline_script(browser, folder):
    tab = browser.new_page()
    tab.goto(f"{folder}/health.html")
    tab.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert tab.evaluate("window.ran") is None
    tab.close()


@pytest.mark.parametrize("base", ["folder", "served"])
def test_the_hour_picker_by_mouse_and_keyboard(reported, visit, base, request):
    tab = visit(request.getfixturevalue(base), "index.html")
    summary = tab.locator("#now-summary")
    expect(summary).to_contain_text("8 January 2020, 14:00")
    tab.get_by_role("radio", name="13:00").click()
    expect(summary).to_contain_text("13:00 UTC · 57 posts in the stream")
    tab.keyboard.press("ArrowLeft")
    expect(tab.get_by_role("radio", name="12:00")).to_be_focused()
    labels = reported.table("topics").filter(window_start=reported.event("flood")["onset"])["label"].to_list()
    expect(tab.locator(".topic h2")).to_have_text(labels)
    expect(tab.locator(".trend svg")).to_have_count(len(labels))
    tab.get_by_role("radio", name="00:00").click()
    expect(summary).to_contain_text("00:00")
    tab.get_by_role("button", name="Earlier hour").click()
    expect(summary).to_contain_text("7 January 2020, 23:00")
    tab.get_by_label("Day", exact=True).fill("2020-01-06")
    expect(summary).to_contain_text("6 January 2020, 08:00")
    tab.get_by_role("link", name="Event →").first.click()
    expect(tab.locator("h1")).to_have_text(reported.event("earthquake")["label"])


def test_chance_waits_behind_a_button_and_a_game_says_what_it_is(reported, folder, visit):
    tab = visit(folder, "index.html#2020-01-07T12:00")
    expect(tab.locator(".topic").first).to_contain_text("Game, not news")
    tab.goto(f"{folder}/index.html#2020-01-08T{chance_hour(reported):%H:%M}")
    expect(tab.locator("#no-topics")).to_contain_text("Nothing stands out")
    expect(tab.locator(".topic:visible")).to_have_count(0)
    tab.locator("#fainter").click()
    expect(tab.locator(".topic:visible").first).to_contain_text("Likely chance")


def test_search_and_interests(reported, folder, visit):
    quake, flood = reported.event("earthquake"), reported.event("flood")
    tab = visit(folder, "events.html")
    events = tab.locator("#leading li:visible a")
    expect(events).to_have_count(2)
    tab.get_by_role("button", name="earthquake, tsunami").click()
    expect(events).to_have_text([quake["label"]])
    tab.get_by_label("Interests").fill("Fløods jakárta, nothing")
    expect(events).to_have_text([flood["label"]])
    tab.get_by_label("Interests").fill("quake, lood")
    expect(events).to_have_count(0)
    tab.goto(f"{folder}/index.html")
    expect(tab.locator("[data-words]:visible")).to_have_count(0)

    tab.keyboard.press("/")
    tab.keyboard.type("kathmandu\n")
    expect(tab.locator("#found-events a")).to_have_text([quake["label"]])
    expect(tab.locator("#found-topics")).to_contain_text("6 Jan 2020, 08:00")
    tab.get_by_role("searchbox").fill("Java levees flooding earthquake")
    expect(tab.locator("#found-events a").last).to_have_text(quake["label"])
    expect(tab.locator("#found-events li").first).to_contain_text("without “java”, “earthquake”")
    tab.reload()
    expect(tab.get_by_role("searchbox")).to_have_value("Java levees flooding earthquake")
    tab.get_by_role("searchbox").fill("(*nowhere written")
    expect(tab.locator("#search-summary")).to_contain_text("Nothing matches")
    last = reported.table("seeds").filter(collection=flood["collection"]).row(-1, named=True)
    tab.get_by_role("searchbox").fill(last["url"])
    tab.locator("#found-seeds li", has_text=f"{last['rank']} of {flood['collection']}").get_by_role("link").click()
    expect(tab.locator(f"#seed-{last['rank']}")).to_be_in_viewport()


def test_an_old_link_leads_to_its_topic_or_says_that_it_cannot(reported, folder, visit):
    topic = reported.table("topics").filter(window_start=at(60)).row(0, named=True)
    tab = visit(folder, "events.html")
    tab.get_by_label("Interests").fill("earthquake")
    tab.goto(f"{folder}/index.html#2020-01-08T12:00/{topic['topic_id']}")
    expect(tab.locator(".is-sought h2")).to_have_text(topic["label"])
    expect(tab.locator(".is-sought")).to_be_visible()
    expect(tab.locator("#lost")).to_be_hidden()
    for link, words in {
        "2020-01-08T12:00/0123456789abcdef": "has changed or is gone",
        "2020-01-08T12:00/1": "by its rank",
        "2019-12-24T12:00": "nothing for 2019-12-24, 12:00",
        "2020-01-08T23:00": "nothing for 2020-01-08, 23:00",
    }.items():
        tab.goto(f"{folder}/index.html#{link}")
        expect(tab.locator("#lost")).to_contain_text(words)
        expect(tab.locator(".is-sought")).to_have_count(0)


def test_the_radar_draws_the_chosen_collections(folder, visit):
    tab = visit(folder, "collections.html")
    expect(tab.locator(".shape:visible")).to_have_count(3)
    tab.get_by_role("checkbox").first.uncheck()
    expect(tab.locator(".shape:visible")).to_have_count(2)
    tab.get_by_role("checkbox").first.check()
    assert sorted(shape.get_attribute("data-colour") for shape in tab.locator(".shape:visible").all()) == [
        "1",
        "2",
        "3",
    ]
    tab.goto(f"{folder}/collections/levees.html")
    tab.get_by_role("link", name="Compare").click()
    expect(tab.locator("[data-name=levees] input")).to_be_checked()
    expect(tab.locator(".shape:visible")).to_have_count(2)


def test_every_page_fits_a_phone_in_the_dark_and_has_a_skip_link(reported, folder, visit):
    tab = visit(folder, "health.html", viewport={"width": 340, "height": 700}, color_scheme="dark")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    expect(tab.locator("main")).to_be_focused()
    for name in pages_of(reported):
        tab.goto(f"{folder}/{name}")
        expect(tab.locator("main .rows > li, main td").locator("visible=true").first).to_be_visible()
        tab.evaluate("for (const each of document.querySelectorAll('details')) each.open = true")
        assert tab.evaluate("document.documentElement.scrollWidth") == 340, name
        background = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", background))) < 50
