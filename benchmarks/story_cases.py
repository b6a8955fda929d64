"""What the story benchmarks share: labelled streams, simulated articles, and the scorer's measures."""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.config import load_settings
from groundswell.config.stories import StorySettings
from groundswell.stages.stories.method.documents import Documents
from groundswell.stages.stories.method.frequencies import Frequencies
from groundswell.stages.stories.method.reference import Reference
from groundswell.stages.stories.method.terms import count_terms
from groundswell.stages.stories.waves import texts_of
from harness import SHARED, WORK

STORIES = SHARED / "data/stories"
IS_QUICK = "--quick" in sys.argv
MONTH_US = 29 * 86_400 * 10**6


def settings_of(**overrides: object) -> StorySettings:
    return load_settings(overrides={f"stories.{name}": value for name, value in overrides.items()}).stories


@cache
def case(name: str) -> pl.DataFrame:
    posts = pl.read_ndjson(STORIES / f"{name}.jsonl.gz")
    posts = posts.with_columns(pl.col("title").cast(pl.String), pl.col("created_at").str.to_datetime(time_zone="UTC"))
    if (truth := STORIES / f"{name}.truth.csv").exists():
        posts = posts.join(pl.read_csv(truth, infer_schema=False), on="id")
    return posts.sort("id")


def documents_of(posts: pl.DataFrame, settings: StorySettings) -> Documents:
    """Okapi's reference set is the whole stream, as the paper's is a corpus like the one it tests on."""
    terms = count_terms(texts_of(posts.with_columns(tags=None)), settings.method)
    weights = Frequencies()
    if settings.has_okapi_weights:
        weights = Reference.of(terms, settings.okapi_terms)
    times = posts["created_at"].dt.epoch("us").to_numpy(writable=True)
    return weights.weigh(terms, times, np.zeros((posts.height, 0), np.float32))


def measures(posts: pl.DataFrame, score: np.ndarray, story: np.ndarray) -> dict[str, float]:
    """By the public scorer, over the posts that have a `story` label. A post that was not compared is not first."""
    sys.path.append(str(SHARED / "bench"))
    from score import stories

    numbers = np.arange(posts.height)
    rows = posts.select("story").with_columns(
        id=pl.int_range(pl.len()).cast(pl.String).str.zfill(9),
        novelty=np.where(story < 0, -np.inf, -score),
        is_first=story == numbers,
        story_id=np.where(story < 0, numbers, story),
    )
    rows = rows.drop_nulls("story")
    return stories(rows.drop("story").to_pandas(), rows.select("id", "story").to_pandas())


def simulated_articles(count: int) -> pl.DataFrame:
    """Labelled articles over 29 days. Each is a Reuters text with its story's own made-up names mixed in.

    A story's articles start from one text, keep 60% of its words, and take 20% of another's. Story sizes have a heavy
    tail, and follow-ups come a day later on average.
    """
    rng, words = np.random.default_rng(0), case("reuters")["text"].str.extract_all(r"\S+")
    words = words.filter(words.list.len() >= 60).to_list()
    story = np.repeat(np.arange(count), np.minimum(rng.zipf(2.0, count), 200))[:count]
    times = (rng.integers(0, MONTH_US, count)[story] + rng.exponential(MONTH_US / 29, count).astype(int)) % MONTH_US
    own, other = rng.integers(0, len(words), (2, count))

    def article(number: int) -> str:
        parts = [(words[own[story[number]]], 0.6), (words[other[number]], 0.2)]
        kept = [
            word for text, share in parts for word, lot in zip(text, rng.random(len(text)), strict=True) if lot < share
        ]
        for name in rng.integers(0, 12, len(kept) // 8):
            kept.insert(int(name) * len(kept) // 12, f"N{story[number]:x}q{name}")
        return " ".join(kept)

    articles = pl.DataFrame({"story": story, "created_at": times + 1_578_268_800 * 10**6})
    articles = articles.with_columns(pl.col("created_at").cast(pl.Datetime("us", "UTC")), title=pl.lit(""))
    articles = articles.with_columns(text=pl.Series(map(article, range(count)))).sort("created_at")
    return articles.with_columns(id=pl.int_range(pl.len()).cast(pl.String).str.zfill(7))


def simulated_file(count: int) -> Path:
    """Generated once."""
    path = WORK / f"articles-{count}.jsonl"
    if not path.exists():
        WORK.mkdir(exist_ok=True)
        articles = simulated_articles(count).with_columns(pl.col("created_at").dt.strftime("%Y-%m-%dT%H:%M:%SZ"))
        articles.write_ndjson(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path
