import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.domains import domains
from groundswell.text.urls.keys import url_key
from groundswell.text.urls.social import SocialPost, is_social, social_post


def key(link):
    return url_key(crawl_url(link))


@pytest.mark.parametrize(
    "url",
    [
        "https://news.example/s?q=a%252Fb",
        "https://news.example/a%2Fb/?b=2&a=1&flag",
        "https://news.example/story?ref=7&source=wire&cid=3&s=flood",
        "http://127.0.0.1:8000/a",
        "https://app.example/#/story/7",
        "https://www.google.com/url?q=flood",
    ],
)
def test_a_clean_url_is_unchanged(url):
    assert crawl_url(url) == url


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("https://news.example/story.php?id=7&utm_source=x&FBCLID=1#top", "https://news.example/story.php?id=7"),
        ("https://news.example/a?utm_source=x&amp;utm_medium=y", "https://news.example/a"),
        ("https://x.com/agency/status/1?s=20&t=abc", "https://x.com/agency/status/1"),
        (" <HTTP://News.Example:80/a> ", "http://news.example/a"),
        ("http://t.co/AbCdEfGh12@janedoe", "http://t.co/AbCdEfGh12"),
        ("www.news.example/a", "http://www.news.example/a"),
        ("https://name:secret@news.example/a", "https://news.example/a"),
        ("https://bücher.example/é b", "https://xn--bcher-kva.example/%C3%A9%20b"),
        ("https://l.facebook.com/l.php?u=https%3A%2F%2Fnews.example%2Fa%3Ffbclid%3D1&h=2", "https://news.example/a"),
        ("https://www.google.com/amp/s/news.example/a%3fid=7", "https://news.example/a?id=7"),
    ],
)
def test_a_posted_link_becomes_what_a_crawler_needs(link, expected):
    assert crawl_url(link) == expected


@pytest.mark.parametrize(
    "link", ["", "flood", "3.5", "mailto:a@news.example", "a@news.example", "javascript:alert(1)", "ftp://a.example/"]
)
def test_what_is_not_a_web_address_has_no_crawl_url(link):
    assert crawl_url(link) is None


PIECES = ["a", "É", "/", "?", "&", "=", "#", "#!", "%", "%25", "%2F", " ", "..", "@", ">", "utm_source=x", "amp", "\\"]


@given(
    st.sampled_from(["https://news.example", "news.example/", "https://www.google.com/amp/s/a.example/"]),
    st.lists(st.sampled_from(PIECES), max_size=10),
)
def test_normalising_twice_equals_normalising_once(start, pieces):
    if once := crawl_url(start + "".join(pieces)):
        assert crawl_url(once) == once
        assert once.isascii()
        assert " " not in once


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("http://news.example/story.php?id=7&utm_source=x", "http://news.example/story.php?id=7"),
        ("http://www.news.example/a/", "https://news.example/a"),
        ("https://m.news.example/a/amp/", "https://news.example/a?outputType=amp"),
        ("https://news.example/%7ea%2f?b=2&a=1", "https://news.example/~a%2F?a=1&b=2"),
        ("https://youtu.be/abcdefghijk?t=3", "https://www.youtube.com/watch?v=abcdefghijk"),
        ("https://twitter.com/a/status/12/photo/1", "https://x.com/i/web/status/12"),
    ],
)
def test_spellings_of_one_page_share_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("http://news.example/story.php?id=7", "http://news.example/story.php?id=8"),
        ("https://news.example/s?q=a%252Fb", "https://news.example/s?q=a%2Fb"),
        ("https://news.example/Ab", "https://news.example/ab"),
        ("https://news.example/amp", "https://news.example/"),
        ("https://news.example:8443/a", "https://news.example/a"),
        ("https://app.example/#/story/7", "https://app.example/#/story/8"),
    ],
)
def test_different_pages_do_not(one, other):
    assert key(one) != key(other)


def test_domains_follow_the_public_suffix_list():
    expected = {
        "https://www.bbc.co.uk/news": "bbc.co.uk",
        "https://one.blogspot.com/": "one.blogspot.com",
        "https://a.b.news.example:8443/x@y": "news.example",
        "http://127.0.0.2:80/": "127.0.0.2",
        "http://[::1]:80/": "[::1]",
        "https://www.gov.uk/": "www.gov.uk",
    }
    assert domains(pl.Series(list(expected))).to_list() == list(expected.values())


@pytest.mark.parametrize(
    ("url", "post"),
    [
        ("https://mobile.twitter.com/agency/status/12", SocialPost("twitter", "agency", "12")),
        ("https://bsky.app/profile/a.bsky.social/post/3kabc", SocialPost("bluesky", "a.bsky.social", "3kabc")),
        ("https://toot.example/@agency/1097", SocialPost("mastodon", "agency", "1097")),
        ("https://toot.example/users/agency/statuses/1097", SocialPost("mastodon", "agency", "1097")),
        ("https://old.reddit.com/r/news/comments/ab1/flood/", SocialPost("reddit", None, "ab1")),
        ("https://m.facebook.com/story.php?story_fbid=55&id=7", SocialPost("facebook", None, "55")),
        ("https://medium.com/@writer/flood-report-12ab", None),
        ("https://netflix.com/a/status/12", None),
    ],
)
def test_social_posts_are_recognised(url, post):
    assert social_post(url) == post
    assert pl.select(is_social(pl.lit(url))).item() == (post is not None)


def test_a_profile_is_social_but_not_a_post():
    assert social_post("https://bsky.app/profile/a.bsky.social") is None
    assert pl.select(is_social(pl.lit("https://bsky.app/profile/a.bsky.social"))).item()


PERSONAL = """wa.me/4700000000 chat.whatsapp.com/AbC vk.com/wall1_2 m.weibo.cn/status/49 ok.ru/profile/1 fb.watch/ab/
    jane.tumblr.com/ www.snapchat.com/add/jane instagr.am/p/ab/ pic.twitter.com/ab de-de.facebook.com/jane redd.it/ab1
    fxtwitter.com/jane/status/1 nitter.example/jane/status/1 no.linkedin.com/in/jane www.reddit.com/r/news/s/Ab"""
IMPERSONAL = """twitter.com/ blog.twitter.com/2013/a about.fb.com/news/a www.reddit.com/r/news/ book.ru/a box.com/a
    news.example/vk.com/a news.example/?via=a.x.com/b x.com.example/a"""


@pytest.mark.parametrize(("addresses", "expected"), [(PERSONAL, True), (IMPERSONAL, False)])
def test_a_networks_pages_are_social_unless_they_are_its_own(addresses, expected):
    urls = pl.DataFrame({"url": [f"https://{address}" for address in addresses.split()]})
    assert urls.filter(is_social(pl.col("url")) != expected)["url"].to_list() == []


@pytest.mark.parametrize(
    ("path", "is_post"),
    [
        ("@jane/statuses/01HQ3Z8X5N7M2K4J6P9R0T1V3W", True),
        ("notes/9q8w7e6r5t", True),
        ("notice/AbCdEfGh1234567890", True),
        ("p/jane/654321098765432109", True),
        ("objects/0a1b2c3d-0a1b-4c2d-8e3f-0a1b2c3d4e5f", True),
        ("notes/algorithms", False),
        ("notice/2027", False),
        ("p/flood/2", False),
    ],
)
def test_posts_on_other_federated_servers_are_social(path, is_post):
    assert pl.select(is_social(pl.lit(f"https://social.example/{path}"))).item() == is_post
