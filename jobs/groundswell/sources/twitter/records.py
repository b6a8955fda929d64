"""Saved tweets: v1.1, v2 pages, stream items and flattened tweets, and compliance notices."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec
import polars as pl

from groundswell.lake.versions import FIELDS, unstated
from groundswell.sources.records.documents import Lines, Part, each_document, parsed
from groundswell.sources.records.harvest import ACCOUNTS, NOT_POSTS, NOT_PUBLIC, Basket, Count, Harvest, Post, seconds

SOURCE = "twitter"
GONE_ACCOUNTS = "notices of accounts that are deleted, protected or suspended"
NAMELESS = "i/web"
_MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
MONTHS = {name: f"{number:02}" for number, name in enumerate(_MONTH_NAMES, 1)}
# Twitter's codes for "undetermined", "only hashtags", "only media" and the like.
NO_LANGUAGE = {"und", "zxx", "qam", "qct", "qht", "qme", "qst", "art"}


class _Entity(Part):
    url: str | None = None
    expanded_url: str | None = None
    display_url: str | None = None
    screen_name: str | None = None
    username: str | None = None


class _Entities(Part):
    urls: tuple[_Entity, ...] | None = None
    user_mentions: tuple[_Entity, ...] | None = None
    mentions: tuple[_Entity, ...] | None = None


class _Metrics(Part):
    reply_count: Count | None = None
    retweet_count: Count | None = None
    like_count: Count | None = None
    followers_count: Count | None = None
    following_count: Count | None = None


class _User(Part):
    id_str: str | None = None
    id: str | int | None = None
    screen_name: str | None = None
    username: str | None = None
    location: str | None = None
    protected: bool | None = None
    followers_count: Count | None = None
    friends_count: Count | None = None
    public_metrics: _Metrics | None = None


class _Point(Part):
    coordinates: tuple[float | str, ...] | None = None


class _Geo(Part):
    coordinates: _Point | list[float | str] | None = None


class _Includes(Part):
    users: tuple[_User, ...] = ()
    tweets: "tuple[_Record, ...]" = ()


class _AccountNotice(_User):
    user: _User | None = None
    timestamp_ms: str | int | None = None
    event_at: str | None = None


class _EditNotice(Part):
    edit_tweet_ids: list[str]


class _Record(Part):
    """A tweet, its long text, a reference to a tweet, a page of tweets or a notice. v1.1's names come first."""

    id_str: str | None = None
    id: str | int | None = None
    created_at: str | None = None
    full_text: str | None = None
    text: str | None = None
    lang: str | None = None
    entities: _Entities | None = None
    extended_tweet: "_Record | None" = None
    note_tweet: "_Record | None" = None
    user: _User | None = None
    author: _User | None = None
    author_id: str | None = None
    in_reply_to_status_id_str: str | None = None
    retweeted_status: "_Record | None" = None
    referenced_tweets: "tuple[_Record, ...] | None" = None
    type: str | None = None
    reply_count: Count | None = None
    retweet_count: Count | str | None = None
    favorite_count: Count | str | None = None
    public_metrics: _Metrics | None = None
    coordinates: _Point | None = None
    geo: _Geo | None = None
    edit_history_tweet_ids: list[str] | None = None
    statuses: "list[_Record] | None" = None
    data: "list[_Record] | _Record | None" = None
    includes: _Includes | None = None
    action: str | None = None
    delete: dict[str, Any] | None = None
    drop: dict[str, Any] | None = None
    tweet_edit: _EditNotice | None = None
    user_delete: _AccountNotice | None = None
    user_protect: _AccountNotice | None = None
    user_suspend: _AccountNotice | None = None


_DECODER = msgspec.json.Decoder(_Record | list[msgspec.Raw])
_NOBODY = _User()
# A tweet never changes, so what a copy lacks was not asked for. Only its author can take back a place.
_UNSTATED = unstated(
    **{name: pl.col(name).is_null() for name in FIELDS if name not in ("latitude", "longitude")}
    | dict.fromkeys(("author", "url", "author_location"), pl.col("url").str.contains(f"/{NAMELESS}/", literal=True))
)


def harvest(lines: Lines) -> Harvest:
    basket = Basket()
    found = basket.take(each_document(lines, basket, _DECODER.decode), _take).harvest()
    numbers = basket.account_ids
    accounts = pl.DataFrame([[SOURCE] * len(numbers), list(numbers.values()), list(numbers)], ACCOUNTS, orient="col")
    return replace(found, posts=found.posts.with_columns(_UNSTATED), accounts=accounts)


def _take(record: _Record | list[msgspec.Raw], basket: Basket) -> None:
    if isinstance(record, list):
        basket.take(record, lambda item, _: _take(parsed(bytes(item), _DECODER.decode), basket))
    elif page := record.data or record.statuses:
        tweets = page if isinstance(page, list) else [page]
        if record.includes:
            _attach(tweets, record.includes)
        basket.take(tweets, _take)
    elif record.text is None and record.full_text is None:
        _take_notice(record, basket)
    else:
        _take_tweet(record, basket)


def _take_notice(record: _Record, basket: Basket) -> None:
    if notice := record.delete or record.drop:
        target = notice.get("status") or notice["tweet"]
        basket.delete(SOURCE, str(target.get("id_str") or target["id"]))
    elif record.action == "delete" and record.id:
        # The results of a compliance job look the same for tweets and for accounts.
        basket.delete(SOURCE, str(record.id))
        basket.remove_author(SOURCE, str(record.id), None)
    elif record.tweet_edit:
        for earlier in record.tweet_edit.edit_tweet_ids[:-1]:
            basket.delete(SOURCE, earlier)
    elif gone := record.user_delete or record.user_protect or record.user_suspend:
        account = gone.user or gone
        if not (number := account.id_str or account.id):
            raise ValueError("a notice names no account")
        moment = seconds(gone.event_at) if gone.event_at else int(gone.timestamp_ms or 0) / 1000
        basket.remove_author(SOURCE, str(number), datetime.fromtimestamp(moment, UTC) if moment else datetime.now(UTC))
        basket.skipped[GONE_ACCOUNTS] += 1
    else:
        basket.skipped[NOT_POSTS] += 1


def _attach(tweets: list[_Record], includes: _Includes) -> None:
    """Puts authors and retweeted originals where a flattened tweet has them."""
    users = {user.id: user for user in includes.users}
    others = {tweet.id: tweet for tweet in includes.tweets}
    for tweet in tweets:
        tweet.author = users.get(tweet.author_id)
        for reference in tweet.referenced_tweets or ():
            if reference.type == "retweeted":
                tweet.retweeted_status = original = others.get(reference.id)
                if original:
                    original.author = users.get(original.author_id)


def _take_tweet(tweet: _Record, basket: Basket) -> None:
    user = tweet.user or tweet.author or _NOBODY
    name = user.screen_name or user.username
    if user.protected:
        _withhold(tweet, name, basket)
        return
    if not (tweet.id_str or tweet.id) or not tweet.created_at:
        basket.reject("no date" if tweet.id_str or tweet.id else "no id", tweet.full_text or tweet.text)
        return
    post_id = tweet.id_str or str(tweet.id)
    metrics = user.public_metrics
    post = Post(
        source=SOURCE,
        id=post_id,
        created_at=_seconds(tweet.created_at),
        author=name or tweet.author_id,
        url=f"https://twitter.com/{name or NAMELESS}/status/{post_id}",
        reply_to=tweet.in_reply_to_status_id_str,
        language=None if tweet.lang in NO_LANGUAGE else tweet.lang,
        author_followers=metrics.followers_count if metrics else user.followers_count,
        author_following=metrics.following_count if metrics else user.friends_count,
        author_location=user.location or None,
    )
    original = tweet.retweeted_status
    for reference in tweet.referenced_tweets or ():
        if reference.type == "replied_to":
            post.reply_to = str(reference.id)
        elif reference.type == "retweeted":
            original = original or reference
    _fill_content(post, tweet, original)
    # A retweet reports its original's counts, which would be added up once for each retweet.
    if original is None:
        _fill_counts(post, tweet)
    elif repeated := original.id_str or original.id:
        post.repost_of = str(repeated)
    point = tweet.coordinates or (tweet.geo and tweet.geo.coordinates)
    if isinstance(point, _Point) and point.coordinates:
        post.longitude, post.latitude = map(float, point.coordinates[:2])
    basket.add(post)
    _note_account(user, basket)
    if original:
        _note_account(original.user or original.author or _NOBODY, basket)
    # An edit has a new id. The versions before it are gone, whichever file is read first.
    versions = tweet.edit_history_tweet_ids
    if versions and post_id in versions:
        for earlier in versions[: versions.index(post_id)]:
            basket.delete(SOURCE, earlier)


def _withhold(tweet: _Record, name: str | None, basket: Basket) -> None:
    basket.skipped[NOT_PUBLIC] += 1
    if name and tweet.created_at:
        basket.remove_author(SOURCE, name, datetime.fromtimestamp(_seconds(tweet.created_at), UTC))


def _note_account(user: _User, basket: Basket) -> None:
    if (number := user.id_str or user.id) and (name := user.screen_name or user.username):
        basket.account_ids[name] = str(number)


def _fill_content(post: Post, tweet: _Record, original: _Record | None) -> None:
    """A retweet is its retweeter's post. Its own text is cut short, so the original's follows the `RT @name: `."""
    prefix, named = "", []
    if original and (original.full_text or original.text):
        head, colon, _ = (tweet.full_text or tweet.text or "").partition(": ")
        if colon and head.startswith("RT @"):
            prefix, named = head + colon, [head[4:]]
        tweet = original
    whole = tweet.extended_tweet or tweet.note_tweet or tweet
    text = prefix + (whole.full_text or whole.text or "")
    post.text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text
    entities = whole.entities or tweet.entities
    if entities is None:
        return  # Links and mentions are then found in the text.
    post.links = []
    if entities.urls:
        shared = [link for link in entities.urls if not (link.display_url or "").startswith("pic.")]
        post.links = list({address: None for link in shared if (address := link.expanded_url or link.url)})
    if people := entities.user_mentions or entities.mentions:
        named += [name for person in people if (name := person.screen_name or person.username)]
    post.mentions = list(dict.fromkeys(named)) if len(named) > 1 else named


def _fill_counts(post: Post, tweet: _Record) -> None:
    if metrics := tweet.public_metrics:
        post.replies, post.shares, post.likes = metrics.reply_count, metrics.retweet_count, metrics.like_count
    else:
        shares, likes = tweet.retweet_count, tweet.favorite_count
        post.replies = tweet.reply_count
        post.shares = _spelled_count(shares) if isinstance(shares, str) else shares
        post.likes = _spelled_count(likes) if isinstance(likes, str) else likes


def _spelled_count(count: str) -> int:
    """Early tweets say "100+"."""
    return int(count.rstrip("+")[:18])


def _seconds(moment: str) -> float:
    if month := MONTHS.get(moment[4:7]):  # Tue Jul 18 23:25:04 +0000 2017
        return datetime.fromisoformat(
            f"{moment[26:]}-{month}-{moment[8:10]}T{moment[11:19]}{moment[20:25]}"
        ).timestamp()
    return seconds(moment)
