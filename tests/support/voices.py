"""Made-up crowds of authors."""

import random
from datetime import timedelta

import polars as pl

from groundswell.config.voices import VoiceSettings
from groundswell.lake.contracts import contract
from groundswell.stages.voices.method.crowd import Crowd, Scene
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


def ranking(posts, follows=(), area=None, epicentre=None, **settings):
    rows = frame("posts", posts).sort("created_at", "id", "source")
    rows = rows.with_columns(links=links(pl.col("text")), mentions=mentions(pl.col("text")))
    crowd = Crowd.of(Scene(START, area, epicentre), rows, edges(follows).lazy(), rows.drop_nulls("latitude"))
    return next(rank_voices(crowd, VoiceSettings(**settings), [START + timedelta(days=1)]))


def column(voices, name="score"):
    return dict(voices.select("author", name).rows())
