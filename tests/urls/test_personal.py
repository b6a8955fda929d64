import polars as pl
import pytest

from groundswell.text.urls.owners import owners
from groundswell.text.urls.personal import are_personal
from groundswell.text.urls.wrappers import unwrapped

PERSONAL = """sh.reddit.com/user/jane de.reddit.com/r/news/comments/ab/x/ i.reddit.com/U/Jane www.reddit.com/gallery/ab
    redlib.example/r/news/comments/ab/ toot.example/users/jane toot.example/@jane/media toot.example/@jane/with_replies
    toot.example/deck/@jane@other.example/12 toot.example/web/statuses/12 toot.example/ap/users/12/statuses/34
    toot.example/%40jane toot.example/@jane/12/embed files.toot.example/media_attachments/files/1/a.png
    elk.zone/toot.example/@jane/12 phanpy.social/#/toot.example/s/109876543210987654 jane.bsky.social/
    deer.social/profile/jane.example/post/3k fxbsky.app/profile/did:plc:ab bsky.brid.gy/ap/did:plc:ab
    cdn.bsky.app/img/a pbs.twimg.com/media/a.jpg scontent.cdninstagram.com/v/a.jpg twitter.com./jane
    twitter.com/#!/jane lemmy.world/post/12 lemm.ee/comment/12 forum.example/u/jane substack.com/@jane/note/c-12
    jane.substack.com/p/flood/comment/12 www.twitch.tv/jane clips.twitch.tv/Ab www.flickr.com/photos/jane/12
    www.strava.com/athletes/12 news.ycombinator.com/user?id=jane news.ycombinator.com/item?id=12
    www.youtube.com/channel/UCab mirror.example/jane/status/1234567890123456789
    scanner.example/?data=05%7Cana%40library.example%7C a.example/unsubscribe/ana@library.example"""
IMPERSONAL = """news.example/post/12 news.example/users/ news.example/profile/flood/2024/map www.twitch.tv/
    news.ycombinator.com/news jane.substack.com/p/flood medium.com/@jane/flood-12ab www.youtube.com/watch?v=a
    a.example/logo@large.png www.google.com/maps/@51.5,-0.1,12z lemmy.world/c/news blog.flickr.com/a
    web.archive.org/web/2026/https://news.example/a"""
WRAPPERS = [
    "https://web.archive.org/web/2026/https://twitter.com/jane/status/1",
    "https://web.archive.org/web/20260101000000id_/twitter.com/jane/status/1",
    "https://wayback.archive-it.org/12/20260101000000/https:/twitter.com/jane/status/1",
    "https://archive.ph/newest/twitter.com/jane/status/1",
    "https://archive.ph/o/Ab1/https%3A%2F%2Ftwitter.com%2Fjane%2Fstatus%2F1",
    "https://web.archive.org/web/2026/https://12ft.io/proxy?q=https%3A%2F%2Fx.com%2Fjane%2Fstatus%2F1",
    "https://webcache.googleusercontent.com/search?q=cache:AbCdEfGhIjKl:twitter.com/jane/status/1+&cd=1",
    "https://translate.google.com/translate?sl=auto&u=twitter.com/jane/status/1",
    "https://twitter-com.translate.goog/jane/status/1?_x_tr_sl=auto",
    "https://reader.example/view?page=https%3A%2F%2Ftwitter.com%2Fjane%2Fstatus%2F1",
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__twitter.com_jane_status_1&d=x",
    "https://nitter.example/jane/status/1",
]


@pytest.mark.parametrize(("addresses", "expected"), [(PERSONAL, True), (IMPERSONAL, False)], ids=["held", "listed"])
def test_personal_pages(addresses, expected):
    urls = pl.Series([f"https://{address}" for address in addresses.split()])
    assert urls.filter(are_personal(urls) != expected).to_list() == []


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_hides_neither_a_post_nor_its_author(wrapper):
    urls = pl.Series(["https://news.example/", wrapper, None])
    assert "twitter.com/jane/status/1" in [page.partition("://")[2] for page in unwrapped(urls)["inner"]]
    assert are_personal(urls).to_list() == [False, True, None]
    assert owners(urls).rows() == [(None, None), ("twitter", "jane"), (None, None)]


@pytest.mark.parametrize(
    ("url", "owner"),
    [
        ("https://deer.social/profile/did:plc:ab/post/3k", ("bluesky", "did:plc:ab")),
        ("https://bsky.brid.gy/convert/ap/at://did:plc:ab/app.bsky.feed.post/3k", ("bluesky", "did:plc:ab")),
        ("https://toot.example/deck/@jane@home.example/12", ("mastodon", "jane@home.example")),
        ("https://elk.zone/toot.example/@jane/12", ("mastodon", "jane@toot.example")),
        ("https://redlib.example/user/jane", ("reddit", "jane")),
    ],
)
def test_mirrors_name_the_author(url, owner):
    assert owners(pl.Series([url])).row(0) == owner
