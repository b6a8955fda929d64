from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.app.demo.creation import create_world
from groundswell.lake.query.tables import read_table
from groundswell.stages.pipeline import Request, run


def test_a_ritual_seen_for_the_first_time_opens_no_collection(settings, tmp_path):
    world = create_world(datetime(2024, 5, 1, tzinfo=UTC), 8000)
    early = [status for status in world.statuses if status.created_at < world.start + timedelta(hours=13)]
    posts = [{"id": str(s.id), "created_at": s.created_at, "text": s.text, "author": s.author.handle} for s in early]
    pl.DataFrame(posts).write_parquet(tmp_path / "posts.parquet")
    stream = run(Request(settings, only=["collections"]), [tmp_path / "posts.parquet"], say=len).stream
    assert read_table(stream.lake, "collections").is_empty()
