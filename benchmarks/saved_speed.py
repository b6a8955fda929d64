"""Saved Twitter and Jetstream JSON: Groundswell against a `json.loads` loop that extracts the same fields.

The files are simulated: real sample records, repeated with new ids and times. Both sides must give the same posts.
Usage: python benchmarks/saved_speed.py [SCALE]
"""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from polars.testing import assert_frame_equal

from groundswell.config import load_settings
from groundswell.ingest import formats
from groundswell.ingest.batch import Batch, Format, Reading
from groundswell.ingest.completion import complete
from groundswell.ingest.files import find_files
from groundswell.ingest.flow import ingest
from groundswell.lake.contracts import contract
from harness import SHARED, WORK, median_seconds, print_table, require_shared

Json = dict[str, Any]
Loop = Callable[[Json], Iterator[Json]]
POST = "app.bsky.feed.post"
NO_LANGUAGE = {"und", "zxx", "qam", "qct", "qht", "qme", "qst", "art"}


def samples(*names: str) -> list[Json]:
    lines = (line for name in names for line in (SHARED / "samples" / name).read_bytes().splitlines())
    return [json.loads(line) for line in lines if line.endswith(b"}")]


def written(name: str, records: Iterator[Json]) -> Path:
    path = WORK / f"{name}.jsonl"
    WORK.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
    return path


def moment(number: int) -> datetime:
    return datetime.fromtimestamp(1_783_000_000 + number // 20, UTC)


def v1_tweets(size: int) -> Iterator[Json]:
    for number, tweet in zip(range(size), cycle(samples("twitter/v1/original_format_examples.jsonl")), strict=False):
        yield tweet | {"id_str": str(10**18 + number), "created_at": f"{moment(number):%a %b %d %H:%M:%S %z %Y}"}


def v2_pages(size: int) -> Iterator[Json]:
    """Pages of 100, each tweet with its own author and the tweets it refers to."""
    items = cycle(samples("twitter/v2/streaming_output_with_error.jsonl", "twitter/v2/two_tweets.jsonl"))
    numbers = count()
    for _ in range(size // 100):
        page: Json = {"data": [], "includes": {"users": [], "tweets": []}}
        for item, number in zip(islice(items, 100), numbers, strict=False):
            tweet = item["data"][0] if isinstance(item["data"], list) else item["data"]
            page["data"].append(tweet | {"id": str(10**18 + number), "created_at": moment(number).isoformat()})
            for kind, listed in page["includes"].items():
                listed += item["includes"].get(kind, [])
        yield page


def events(size: int, *, only_posts: bool) -> Iterator[Json]:
    window = samples("jetstream/live_window_v1.jsonl")
    window = [event for event in window if not only_posts or event.get("commit", {}).get("collection") == POST]
    for number, event in zip(range(size), cycle(window), strict=False):
        commit = {"commit": event["commit"] | {"rkey": f"3m{number:011x}"}} if "commit" in event else {}
        yield event | commit | {"time_us": int(moment(number).timestamp() * 1e6)}


def tweet_row(tweet: Json, original: Json | None, name: str) -> Json:
    source = original or tweet
    whole = source.get("extended_tweet") or source
    text, entities = whole.get("full_text") or whole["text"], whole.get("entities", {})
    people = [
        person.get("screen_name") or person["username"]
        for person in entities.get("user_mentions") or entities.get("mentions", ())
    ]
    if original:
        head = tweet["text"].partition(": ")[0]
        text, people = f"{head}: {text}", [head[4:], *people]
    shared = (link for link in entities.get("urls", ()) if not (link.get("display_url") or "").startswith("pic."))
    post_id = tweet.get("id_str") or tweet["id"]
    return {
        "source": "twitter",
        "id": post_id,
        "text": text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&"),
        "author": name,
        "url": f"https://twitter.com/{name}/status/{post_id}",
        "links": list(dict.fromkeys(link["expanded_url"] or link["url"] for link in shared)),
        "mentions": list(dict.fromkeys(people)),
        "repost_of": original and (original.get("id_str") or original["id"]),
        "language": None if tweet["lang"] in NO_LANGUAGE else tweet["lang"],
    }


def v1_loop(tweet: Json) -> Iterator[Json]:
    user, original = tweet["user"], tweet.get("retweeted_status")
    row = tweet_row(tweet, original, user["screen_name"])
    row["created_at"] = datetime.strptime(tweet["created_at"], "%a %b %d %H:%M:%S %z %Y")
    row["reply_to"], row["author_location"] = tweet["in_reply_to_status_id_str"], user["location"] or None
    row["author_followers"], row["author_following"] = user["followers_count"], user["friends_count"]
    if not original:
        row["replies"], row["shares"], row["likes"] = (
            tweet.get("reply_count"),
            tweet["retweet_count"],
            tweet["favorite_count"],
        )
    if tweet["coordinates"]:
        row["longitude"], row["latitude"] = tweet["coordinates"]["coordinates"]
    yield row


def v2_loop(page: Json) -> Iterator[Json]:
    users, others = ({entry["id"]: entry for entry in page["includes"][kind]} for kind in ("users", "tweets"))
    for tweet in page["data"]:
        references = {reference["type"]: reference["id"] for reference in tweet.get("referenced_tweets", ())}
        user, original = users[tweet["author_id"]], others.get(references.get("retweeted"))
        row = tweet_row(tweet, original, user["username"])
        row["created_at"], row["reply_to"] = datetime.fromisoformat(tweet["created_at"]), references.get("replied_to")
        audience, counts = user["public_metrics"], tweet["public_metrics"]
        row["author_followers"], row["author_following"] = audience["followers_count"], audience["following_count"]
        row["author_location"] = user.get("location")
        if not original:
            row["replies"], row["shares"], row["likes"] = (
                counts["reply_count"],
                counts["retweet_count"],
                counts["like_count"],
            )
        if point := tweet.get("geo", {}).get("coordinates"):
            row["longitude"], row["latitude"] = point["coordinates"]
        yield row


def jetstream_loop(event: Json) -> Iterator[Json]:
    commit = event.get("commit")
    if not commit or commit["collection"] != POST or commit["operation"] == "delete":
        return
    record, did = commit["record"], event["did"]
    features = [feature for facet in record.get("facets", ()) for feature in facet["features"]]
    embed = record.get("embed", {})
    card = embed.get("external") or embed.get("media", {}).get("external") or {}
    links = [feature["uri"] for feature in features if "uri" in feature] + ([card["uri"]] if card else [])
    yield {
        "source": "bluesky",
        "id": f"at://{did}/{POST}/{commit['rkey']}",
        "created_at": min(
            datetime.fromisoformat(record["createdAt"]), datetime.fromtimestamp(event["time_us"] / 1e6, UTC)
        ),
        "title": None if record["text"] else card.get("title"),
        "text": record["text"] or None,
        "author": did,
        "url": f"https://bsky.app/profile/{did}/post/{commit['rkey']}",
        "tags": list(
            dict.fromkeys([feature["tag"] for feature in features if "tag" in feature] + record.get("tags", []))
        ),
        "links": list(dict.fromkeys(links)),
        "mentions": list(dict.fromkeys(feature["did"] for feature in features if "did" in feature)),
        "reply_to": record["reply"]["parent"]["uri"] if "reply" in record else None,
        "language": next(iter(record.get("langs", ())), None),
    }


def looped(loop: Loop, path: Path) -> Iterator[list[Json]]:
    with path.open("rb") as file:
        while lines := file.readlines(8 << 20):
            yield [row for line in lines for row in loop(json.loads(line))]


def plain_format(loop: Loop) -> Format:
    def read(reading: Reading) -> Iterator[Batch]:
        schema = contract("posts").arrow_schema
        return (Batch(pl.DataFrame(pa.Table.from_pylist(rows, schema))) for rows in looped(loop, reading.path))

    return Format("plain", lambda *_: True, read)


def compare(label: str, path: Path, loop: Loop) -> list[str]:
    settings = load_settings(overrides={"lake.path": WORK / "saved-lake"})
    reading = Reading(find_files([path]).files[0], settings, {})
    ours = next(known for known in formats.FORMATS if known.recognises(path.name, reading.file.head()))
    sides = [plain_format(loop), ours]
    given = [
        contract("posts").conform(
            pl.concat(each.posts for each in map(complete, side.read(reading)) if each.posts is not None)
        )
        for side in sides
    ]
    assert_frame_equal(*given)

    def whole(side: Format) -> None:
        shutil.rmtree(settings.lake.path, ignore_errors=True)
        formats.FORMATS.insert(0, side)
        ingest(path, settings)
        formats.FORMATS.pop(0)

    bare = median_seconds(lambda: sum(map(len, looped(loop, path))))
    reads = [median_seconds(lambda side=side: sum(1 for _ in side.read(reading))) for side in sides]
    wholes = [median_seconds(lambda side=side: whole(side), warm=side is sides[0]) for side in sides]
    cells = [f"{label}, {path.stat().st_size / 1e6:.0f} MB, {given[0].height:,} posts", f"{bare:.2f}"]
    for theirs, mine in (reads, wholes):
        cells += [f"{theirs:.2f}", f"{mine:.2f}", f"{theirs / mine:.1f}x"]
    path.unlink()
    shutil.rmtree(settings.lake.path)
    return cells


def main() -> None:
    require_shared()
    scale = float(sys.argv[1]) if sys.argv[1:] else 1
    loads = [
        ("Twitter v1.1", v1_tweets(int(60_000 * scale)), v1_loop),
        ("Twitter v2 pages", v2_pages(int(100_000 * scale)), v2_loop),
        ("Jetstream, all events", events(int(700_000 * scale), only_posts=False), jetstream_loop),
        ("Jetstream, posts only", events(int(300_000 * scale), only_posts=True), jetstream_loop),
    ]
    rows = [compare(label, written(re.sub(r"\W+", "-", label), records), loop) for label, records, loop in loads]
    header = [
        "File",
        "Loop alone",
        "Read: loop to table",
        "Read: Groundswell",
        "Ratio",
        "Ingest: loop",
        "Ingest: Groundswell",
        "Ratio",
    ]
    print_table("Saved JSON, in seconds, median of three in a warm process", header, rows)


if __name__ == "__main__":
    main()
