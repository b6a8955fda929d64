"""From the posts of many collections to their crowds, in one pass. A row's `crowd` is its collection's number.

Posts come a part at a time, and only a few numbers of each are kept. Until the end, voices are numbered through all
the crowds, so somebody who posted in two has two.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise

import numpy as np
import polars as pl

from groundswell.authors import is_somebody
from groundswell.config.voices import Method, VoiceSettings
from groundswell.spooling import compacted, mapped_ahead
from groundswell.stages.voices.method import places, relays
from groundswell.stages.voices.method.accounts import Accounts
from groundswell.stages.voices.method.crowd import Columns, Crowd, Scene, microseconds, rows_of
from groundswell.stages.voices.method.numbering import Numbering, key_of, within
from groundswell.stages.voices.method.posts import judged, signs

AT = pl.col("created_at").dt.epoch("us").alias("at")


def columns_needed(method: Method) -> list[str]:
    own = {"masir": ["author_following"], "witness": ["title", "text", "links", "shares", "author_location"]}
    addressed = [] if method == "masir" else ["id", "reply_to", "mentions"]
    return ["source", "author", "created_at", "author_followers", *addressed, *own.get(method, [])]


def gather(
    scenes: Sequence[Scene],
    parts: Iterable[pl.DataFrame],
    follows: pl.LazyFrame,
    located: Iterable[pl.LazyFrame],
    settings: VoiceSettings,
) -> list[Crowd]:
    """`parts` are in order of crowd and time. Posts without an author, or from before the event, are left out."""
    method, starts = settings.method, {n: microseconds(each.start) for n, each in enumerate(scenes) if each.start}
    placed = {n: each for n, each in enumerate(scenes) if places.bear_on(each, method)}
    kept = _reduced(parts, starts, list(placed), method)
    names, posts = kept.pop("names"), kept.pop("posts")
    accounts = Accounts(names)
    with ThreadPoolExecutor(1) as background:
        following = background.submit(accounts.follows, follows)
        if method == "witness":
            posts = judged(posts)
        passed_on = relays.first_relays(names, posts, kept.pop("mentions", None), kept.pop("replies", None))
        posts = posts.drop("id", "wording", "is_long", strict=False).rechunk()
        exact = accounts.of_voices(located, "latitude", "longitude", AT, key_of("id").alias("id"))
        whereabouts = places.judged(placed, exact, kept.get("members"), kept.get("towns"), settings.radius_km)
    edges, listed = following.result()
    firsts = names["crowd"].to_numpy().searchsorted(np.arange(len(scenes) + 1))
    names = names.with_columns(names["at"].rechunk())
    tables = (names.select("crowd", "at").hstack(listed), posts, edges, passed_on, whereabouts)
    names = names.select("source", "author", first_posted_at=pl.col("at").cast(pl.Datetime("us", "UTC")))
    return [
        Crowd(starts.get(number, 0), names[firsts[number] : firsts[number + 1]], *own)
        for number, own in enumerate(zip(*(_by_crowd(rows, firsts) for rows in tables), strict=True))
    ]


def _reduced(
    parts: Iterable[pl.DataFrame], starts: dict[int, int], placed: list[int], method: Method
) -> dict[str, pl.DataFrame]:
    """The tables that stand for the posts. Fills in the `starts` that are missing."""
    numbering, kept, voice = Numbering(), defaultdict(list), pl.col("voice")
    is_placed, is_witness = pl.col("crowd").is_in(placed), method == "witness"

    def numbered(part: pl.DataFrame) -> pl.DataFrame:
        part = part.with_columns(AT)
        for crowd, first in part.group_by("crowd").agg(pl.min("at")).rows():
            starts.setdefault(crowd, first)
        if is_witness:
            kept["members"].append(part.filter(is_placed).select(within("crowd", key_of("id"))))
        start = pl.col("crowd").replace_strict(starts, return_dtype=pl.Int64)
        part, last = part.filter(is_somebody(pl.col("author")), pl.col("at") >= start), numbering.size - 1
        part = part.with_columns(voice=numbering.add(part.select(within("crowd", key_of("author"))).to_series()))
        is_new = voice > voice.cum_max().shift(fill_value=last).clip(last)
        kept["names"].append(compacted(part.select("crowd", "voice", "source", "author", "at").filter(is_new)))
        return part

    def tables(part: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
        posts = part.select("crowd", "voice", "at", pl.col("^(author_follow.*|shares)$").cast(pl.Float64))
        if method != "masir":
            posts = posts.hstack(part.select(id=within("crowd", key_of("id"))))
            yield from (("mentions", relays.mentions(part)), ("replies", relays.replies(part)))
        if is_witness:
            posts = posts.hstack(signs(part))
            yield "towns", places.towns(part.filter(is_placed))
        yield "posts", posts

    for name, rows in chain.from_iterable(mapped_ahead(lambda part: list(tables(part)), map(numbered, parts))):
        kept[name].append(rows)
    return {name: pl.concat(own) for name, own in kept.items()}


def _by_crowd(rows: pl.DataFrame, firsts: np.ndarray) -> list[Columns]:
    """Each crowd's rows, in their order, with its voices numbered from 0."""
    rows = rows if rows["crowd"].is_sorted() else rows.sort("crowd", maintain_order=True)
    table = {column.name: column.to_numpy() for column in rows}
    edges = table.pop("crowd").searchsorted(np.arange(len(firsts), dtype=np.int32))
    own = [rows_of(table, slice(*pair)) for pair in pairwise(edges)]
    return [
        each | {name: each[name] - first for name in each.keys() & {"voice", "other"} if first}
        for each, first in zip(own, firsts.tolist(), strict=False)
    ]
