"""Made-up crowds of authors."""

import random
from datetime import timedelta

import polars as pl

from groundswell.config.voices import VoiceSettings
from groundswell.lake.contracts import contract
from groundswell.stages.voices.method.crowd import Scene
from groundswell.stages.voices.method.gathering import columns_needed, gather
from groundswell.stages.voices.method.ranking import rank_voices
from groundswell.text.extract import links, mentions
from support.seeds import ARTICLE, START

WORDS = sorted(set(ARTICLE.lower().replace(",", "").replace(".", "").split()))


def words(seed, n=10):
    return " ".join(random.Random(str(seed)).sample(WORDS, n))


def post(author, minutes, text=None, **more):
    return {
        "id": f"{author}-{minutes}",
        "source": "social",
        "author": author,
        "created_at": START + timedelta(minutes=minutes),
        "text": text or words((author, minutes)),
        **more,
    }


def frame(table, rows):
    return contract(table).conform(pl.DataFrame(rows, infer_schema_length=None))


def edges(pairs, source="social"):
    return frame("follows", [{"source": source, "follower": a, "followee": b, "seen_at": START} for a, b in pairs])


def rankings(crowds, follows=(), days=(0,), part_rows=10_000, **settings):
    """Of each crowd, a scene and its posts, on each of the days."""
    settings, parts = VoiceSettings(**settings), []
    for number, (_, posts) in enumerate(crowds):
        rows = frame("posts", posts).sort("created_at", "id", "source")
        parts.append(rows.with_columns(links=links(pl.col("text")), mentions=mentions(pl.col("text")), crowd=number))
    rows = pl.concat(parts)
    located = [rows.drop_nulls(["author", "latitude"]).unique(["source", "id"]).lazy()]
    given = rows.select("crowd", *columns_needed(settings.method)).iter_slices(part_rows)
    gathered = gather([scene for scene, _ in crowds], given, edges(follows).lazy(), located, settings)
    keys = [(START.date() + timedelta(days=day), str(number)) for number in range(len(crowds)) for day in days]
    return rank_voices({str(number): crowd for number, crowd in enumerate(gathered)}, keys, settings)


def ranking(posts, follows=(), area=None, epicentre=None, **settings):
    return rankings([(Scene(START, area, epicentre), posts)], follows, **settings)[0]


def column(voices, name="score"):
    return dict(voices.select("author", name).rows())
