from base64 import urlsafe_b64encode
from urllib.parse import quote

import ada_url
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.web import web_url

PAGE = "https://news.example/a-b_c?id=7&q=a%2Fb"


def packed(data):
    return urlsafe_b64encode(data).decode().rstrip("=")


def google_news(url):
    length = bytes([len(url)] if len(url) < 128 else [len(url) % 128 + 128, len(url) // 128])
    return "https://news.google.com/rss/articles/" + packed(b'\x08\x13"' + length + url.encode() + b"\xd2\x01\0")


REDIRECTORS = [
    "https://www.google.de/url?sa=t&q=&url={}&usg=x",
    "https://news.google.co.uk/news/url?sa=t&amp;url={}",
    "https://out.reddit.com/t3_ab?url={}&token=x",
    "https://eur02.safelinks.protection.outlook.com/ap/w-1/?url={}&data=05%7Cana%40library.example%7C&reserved=0",
    "https://gcc01.safelinks.protection.office365.us/?url={}",
    "https://urldefense.proofpoint.com/v1/url?u={}&k=x",
    "https://linkprotect.cudasvc.com/url?a={}&c=E",
    "https://www.bing.com/news/apiclick.aspx?ref=FexRss&url={}&c=1",
    "https://l.threads.net/?u={}",
    "https://vk.com/away.php?to={}",
    "https://duckduckgo.com/l/?uddg={}",
    "https://www.linkedin.com/safety/go?url={}",
    "https://r.search.yahoo.com/_ylt=x/RV=2/RU={}/RK=2/RS=x",
    "https://ab.r.us-east-1.awstrack.me/L0/{}/1/x",
]


@given(st.lists(st.sampled_from(REDIRECTORS), min_size=1, max_size=3))
@settings(derandomize=True)
def test_redirectors_go_however_they_are_nested(redirectors):
    link = f"{PAGE}&utm_source=x"
    for redirector in redirectors:
        link = redirector.format(quote(link, safe=""))
    assert crawl_url(link) == PAGE


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (google_news(PAGE) + "?oc=5", PAGE),
        (google_news(PAGE + "x" * 200), PAGE + "x" * 200),
        (f"https://www.bing.com/ck/a?!&&p=1&u=a1{packed(PAGE.encode())}&ntb=1", PAGE),
        ("https://urldefense.com/v3/__https://news.example/a-b_c?id=7&q=a*2Fb__;JQ!!x!y$", PAGE),
        (
            f"https://urldefense.com/v3/__https:/a.example/?q=a**Ab*c__;{packed(b'++~')}!!x$",
            "https://a.example/?q=a++b~c",
        ),
        ("https://urldefense.proofpoint.com/v2/url?u=https-3A__a.example_a-2Db-5Fc&d=x", "https://a.example/a-b_c"),
        (f"http://us.rd.yahoo.com/dailynews/rss/*{PAGE}", PAGE),
        ("https://a-example.cdn.ampproject.org/c/s/a.example/s.php?id=7&amp_js_v=1", "https://a.example/s.php?id=7"),
        (f"\u202a{PAGE}\u202c", PAGE),
        (f"{PAGE}%E2%80%8B%C2%A0", PAGE),
        (f"{PAGE}pic.twitter.com/Ab1", PAGE),
        ("https://a.example/1/pic.twitter.com/Ab1", "https://a.example/1/"),
        ("https://t.co/AbCdEfGh12pic.x.com/Ab1", "https://t.co/AbCdEfGh12"),
        ("http://bit(.)ly/a(.)b", "http://bit.ly/a(.)b"),
        ("http://a.example,b/", None),
        ("http://a.exa.../", None),
        (PAGE.replace("&", "&amp;"), PAGE),
        (f"{PAGE}&ref=twitter&cmp=rss&__vfz=x&utm_social-type=owned&mbid=x&referer=https://t.co/a", PAGE),
        (f"{PAGE}&email=ana%40library.example?utm_source=x", PAGE),
        ("https://a.example/b;jsessionid=1A&utm_source=x", "https://a.example/b"),
        ("https://jane.blogspot.com/?m=1", "https://jane.blogspot.com/"),
        ("https://blog.example/2024/03/flood.html?spref=tw&m=1", "https://blog.example/2024/03/flood.html"),
    ],
)
def test_a_link_becomes_the_address_that_was_meant(link, expected):
    assert crawl_url(link) == expected
    assert expected is None or crawl_url(expected) == expected


@pytest.mark.parametrize(
    "url",
    [
        "https://a.example/calendar?m=1",
        "https://a.example/s?source=daily-mail&campaign=social-justice&pid=1&sid=2&context=3&r=4&next=5&email=faq",
        "https://a.example/share?url=https%3A%2F%2Fb.example%2F",
        "https://a.example/login?redirect=https%3A%2F%2Fa.example%2Fb",
        "https://web.archive.org/web/2026/https://pic.twitter.com/Ab1",
        "https://pic.twitter.com/Ab1",
        "https://fa.wiki.example/%D9%85%E2%80%8C%D8%B4",
        google_news("AU_yqLOpaque"),
        google_news(PAGE)[:-12],
    ],
)
def test_what_only_looks_like_clutter_stays(url):
    assert crawl_url(url) == url


@given(st.lists(st.sampled_from([*"aZ0-._~/?%=&:,+", "xn--", "..", "%2e", ".com/"]), max_size=12))
@settings(derandomize=True, max_examples=300)
def test_the_short_cut_for_plain_links_agrees_with_the_parser(pieces):
    for link in (f"https://{''.join(pieces)}.com/", f"https://a.com/{''.join(pieces)}"):
        assert web_url(link) == (ada_url.normalize_url(link) if ada_url.check_url(link) else None)
