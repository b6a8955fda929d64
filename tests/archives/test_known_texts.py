"""A capture is held against the text that the lake has of its page."""

import polars as pl

from groundswell.lake.delta import StoreTable
from support.archives import article
from support.collecting import prose, quick_gates  # noqa: F401
from support.crawls import record, redirect
from support.exporting import START, page

TITLE, PARAGRAPHS = "Flood in the valley", [prose(number, 60) for number in range(6)]
TEXT = "</p><p>".join(PARAGRAPHS)
CAPTURED = {
    "same": article(TITLE, TEXT),
    "marked-up": article("Valley floods", TEXT.replace(" ", " <b></b>\n")),
    "edited": article(TITLE, "</p><p>".join([prose("update", 60), *PARAGRAPHS[:5]])),
    "rewritten": article("Live: the second day", prose("live", 300)),
}
MISSED = {
    "paywall": article(TITLE, f"{PARAGRAPHS[0]}</p><p>Become a member for 1 euro a month."),
    "text-in-a-script": article(TITLE, PARAGRAPHS[0], f"<script>var story = '{TEXT}'</script>"),
    "shell": '<html><body><div id="app"></div><script src="/app.js"></script></body></html>',
    "finnish": article("Hups", "Etsimääsi sivua ei löytynyt."),
}


def test_a_stub_is_missed_in_any_language_and_a_changed_page_is_not(archive):
    urls = [*map(page, [*CAPTURED, *MISSED, "sent-away", "never-fetched", "walled-for-us"])]
    known = {"title": TITLE, "text": "\n".join(PARAGRAPHS), "status": 200, "fetched_at": START, "checked_at": START}
    versions = [known | {"url": url} for url in urls[:-2]]
    later = dict.fromkeys(["fetched_at", "checked_at"], START.replace(day=2))
    versions.append(known | later | {"url": page("paywall"), "text": PARAGRAPHS[0]})
    versions.append(known | {"url": page("walled-for-us"), "title": "Just a moment..."})
    StoreTable(archive.lake, "pages").upsert(pl.DataFrame(versions))
    archive.rank(*urls).export(1)
    found = archive.report(
        *(record(page(name), body=body) for name, body in (CAPTURED | MISSED).items()),
        redirect(page("sent-away"), page("offers")),
        record(page("offers"), body=article("Our offers", "Choose your plan.")),
        *map(record, urls[-2:]),
    )
    missed = found.seeds.filter(state="missed")
    assert set(missed["url"]) == set(map(page, [*MISSED, "sent-away"]))
    assert missed.select(pl.col("will_retry") & pl.col("reason").str.contains("lacks most")).to_series().all()
