import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from groundswell import Groundswell


def opened(lake, *files):
    lake = Groundswell(lake)
    lake.run(*files, only="collections")
    return lambda query: pl.DataFrame(lake.sql(query))


@pytest.mark.parametrize(("crisis", "word"), [("boston", "boston"), ("sandy", "hurricane")])
def test_a_crisis_is_one_collection_with_its_posts(shared, tmp_path, crisis, word):
    sql = opened(tmp_path / "lake", shared / f"data/crisis/{crisis}.csv")
    truth = pl.read_csv(shared / f"data/crisis/{crisis}.truth.csv", infer_schema=False).filter(label="on-topic")["id"]
    ((name, first_report),) = sql(
        "SELECT collection, first_post_id FROM collections JOIN events USING (event_id)"
    ).rows()
    members = sql("SELECT id FROM collection_posts")["id"]
    assert word in name
    assert first_report in truth
    assert members.is_in(truth.implode()).sum() >= 0.85 * max(len(members), len(truth))


def test_headlines_open_the_major_news_and_a_spam_wave_in_them_does_not(shared, tmp_path):
    start, rng = datetime(2025, 10, 1, tzinfo=UTC), random.Random(0)
    posts = pl.read_parquet(shared / "data/streams/headlines.parquet").filter(pl.col("created_at") >= start)
    posts.write_parquet(tmp_path / "headlines.parquet")
    pitches = ["free", "bonus", "claim", "wallet", "tokens", "airdrop", "hurry", "reward", "instant", "payout"]
    spam = [
        {
            "id": f"spam{n}",
            "created_at": start + timedelta(days=40, seconds=30 * n),
            "author": f"new{n}",
            "text": f"Moonvault {' '.join(rng.sample(pitches, 4))} https://moonvault.example/join?ref={n}",
        }
        for n in range(200)
    ]
    pl.DataFrame(spam).write_csv(tmp_path / "spam.csv")
    sql = opened(tmp_path / "lake", tmp_path / "headlines.parquet", tmp_path / "spam.csv")
    names = sql("SELECT collection FROM collections")["collection"]
    assert len(names) <= 61  # One a day.
    assert all(names.str.contains(words).any() for words in ("10-19.*louvre", "melissa", "11-26.*hong-kong"))
    assert sql("SELECT id FROM collection_posts WHERE id LIKE 'spam%'").is_empty()
    kinds = sql("SELECT DISTINCT kind FROM events JOIN event_posts USING (event_id) WHERE id LIKE 'spam%'")
    assert kinds["kind"].to_list() == ["advert"]
