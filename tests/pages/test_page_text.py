import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.pages import read_content
from groundswell.pages.language import detect_language
from groundswell.text.dates import parse_date
from support.archives import PROSE, article, pdf
from support.articles import load_articles, precision_recall_f1

URL = "https://news.example/world/flood"
RUSSIAN = "Ночью река вышла из берегов, и к утру нижние улицы города оказались под водой."


def read(html, content_type="text/html", url=URL):
    return read_content(html.encode() if isinstance(html, str) else html, content_type, url)


def test_f1_on_labelled_articles(shared):
    pages = load_articles(shared / "samples/articles")
    found = [read(page.html, url=page.url).text or "" for page in pages]
    assert precision_recall_f1([page.text for page in pages], found)[2] >= 0.94


@pytest.mark.parametrize(
    "layout",
    [
        "<article>{0}{1}</article><div id='comments'>{2}{2}{2}</div>",
        "<form><div class='with-sidebar sticky-rail'><h1>Flood</h1><div>{0}{1}</div></div></form>",
        "<div>{0}<div class='related-stories'>{2}</div><p>Advertisement</p><div hidden>{2}</div>{1}</div>",
        "<div>{0}<p>Read more: <a href='/x'>Another story about something else</a></p>{1}<h2>More</h2></div>",
        "<article><div class='story-body'>{0}</div><aside>{2}</aside><div class='story-body'>{1}</div></article>",
        "<html><body><div>{0}</body></html>{1}<script>var words = '{2}'</script>",
        "<table><tr><td><a href='/'>Home</a></td><td>{0}{1}</td></tr></table>",
        "<div>" * 400 + "{0}{1}",
    ],
    ids=range(8),
)
def test_the_story_is_kept_and_the_furniture_dropped(layout):
    paragraphs = [f"{word} {PROSE}" for word in ("First.", "Second.", "Noise.")]
    assert read(layout.format(*(f"<p>{text}</p>" for text in paragraphs))).text == "\n".join(paragraphs[:2])


def test_meta_tags():
    head = """<base href="/world/"><link rel="Canonical" href="flood?id=7"><meta name=author content="Desk">
    <meta property="og:site_name" content="Daily"><meta property="og:title" content="Flood &amp; fire | Daily">
    <meta property="article:published_time" content="0001-01-01T00:00:00Z"><meta name="pubdate" content="2027-01-02">
    <meta property="article:modified_time" content="2027-01-03T01:00:00+01:00"><meta name=keywords content="a, b,a">"""
    page = read(article(text=f"{PROSE} <a href='../map#top'>Map</a><a href='javascript:x()'>.</a>", head=head))
    assert (page.title, page.author, page.tags, page.language) == ("Flood & fire", "Desk", ["a", "b"], "en")
    assert (page.published_at, page.modified_at) == (datetime(2027, 1, 2, tzinfo=UTC), datetime(2027, 1, 3, tzinfo=UTC))
    assert (page.canonical_url, page.links) == (f"{URL}?id=7", ["https://news.example/map"])


def test_linked_data_and_the_date_in_a_url():
    story = {
        "@type": ["NewsArticle"],
        "headline": "Half \ud83d",
        "datePublished": "2027-01-02",
        "author": [{"name": "Desk"}],
    }
    scripts = ["{broken", json.dumps({"@graph": [7, {"@type": "Person", "headline": "No"}, story]})]
    page = read(article(head="".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)))
    assert (page.title, page.author, page.published_at.day) == ("Half ?", "Desk", 2)
    assert read(article(), url="https://news.example/2026/3/9/flood").published_at == datetime(2026, 3, 9, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026/3/9 14:05:00", "2026-03-09 14:05"),
        ("Mon, 09 Mar 2026 14:05:00 EST", "2026-03-09 19:05"),
        ("Mon Mar 09 2026 14:05:00 GMT+0100 (CET)", "2026-03-09 13:05"),
        ("09.03.2026", "2026-03-09 00:00"),
        ("11.15.2019 10:09 AM", "2019-11-15 10:09"),
        ("2026-03-09 10:00 HKT", "2026-03-09 02:00"),
        ("2026-03-09 10:00 IST", None),
        ("45000", None),
        ("25/03/2026", "2026-03-25 00:00"),
        ("1773065100", "2026-03-09 14:05"),
        *((vague, None) for vague in ("09/03/2026", "March 2026", "yesterday", "", "1970-01-01", "9" * 70)),
    ],
)
def test_dates(text, expected):
    moment = parse_date(text)
    assert (moment and f"{moment:%Y-%m-%d %H:%M}") == expected


@pytest.mark.parametrize(
    ("encoding", "head", "content_type"),
    [
        ("cp1251", '<meta charset="windows-1251">', "text/html"),
        ("cp1251", '<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">', "text/html"),
        ("koi8-r", '<meta charset="utf-8">', 'Text/HTML; Charset="KOI8-R"'),
        ("utf-8", "", "text/html; charset=nonsense"),
        ("utf-8-sig", "", ""),
    ],
)
def test_character_sets(encoding, head, content_type):
    page = read(article("Паводок", RUSSIAN, head).encode(encoding), content_type)
    assert (page.title, page.text, page.language) == ("Паводок", RUSSIAN, "ru")


def test_language_is_steady_and_declines_on_little_text():
    assert [detect_language(text) for text in ("flood in lagos", "", "1234 " * 50)] == [None] * 3
    assert {detect_language(text) for text in (PROSE, PROSE.upper()) * 5} == {"en"}
    assert detect_language("夜间河水上涨，到早晨城里低处的街道已经被水淹没，救援人员把居民转移到学校。") == "zh"


def test_a_pdf_is_known_by_its_bytes():
    page = read(pdf(PROSE, "Report"), "application/octet-stream")
    assert (page.media_type, page.title, page.text, page.language) == ("application/pdf", "Report", PROSE, "en")
    assert read(pdf(PROSE, "Report")[:300], "application/pdf").error == "the PDF is damaged"
    assert read(b"\x89PNG", "image/png").text is None


def test_a_page_of_endless_markup_is_refused():
    assert read("<b></b>" * 300_000).error == "the page has more than 500,000 tags"


PIECES = [
    "<p>",
    "</p>",
    "<a href='",
    "'>",
    "</a>",
    "<div class=ad>",
    "<h1>",
    "<svg>",
    "<title>",
    "\0",
    "<html>",
    "<!--",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=30)).map("".join) | st.binary())
def test_any_body_gives_tidy_text_or_none(body):
    text = read(body).text
    assert text is None or all(line and line == line.strip() for line in text.split("\n"))
