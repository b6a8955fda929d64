"""A lake with given rankings, and what its exports say."""

import csv
import os
from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.config import load_settings
from groundswell.curation import exports, review
from groundswell.lake import Lake
from groundswell.lake.contracts import contract
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import read_table
from groundswell.lake.results import ResultTable
from groundswell.stages.collections.state import collections_file
from groundswell.text.urls.domains import domains
from groundswell.text.urls.keys import url_key
from groundswell.text.urls.social import is_social

START = datetime(2020, 1, 1, tzinfo=UTC)
POST = "https://bsky.app/profile/janedoe.example/post/3kabc"


def page(name):
    return f"https://{name}.example/story"


def night(number):
    return (START + timedelta(days=number - 1)).date()


class Archive:
    def __init__(self, folder, overrides=()):
        self.overrides = {"lake.path": folder / "lake", **dict(overrides)}
        self.settings = load_settings(overrides=self.overrides)
        self.lake = Lake.open(self.settings, create=True)
        self.lake.folder("streams").mkdir(parents=True, exist_ok=True)

    def rank(self, *seeds, collection="flood", day=1, end=None):
        """Each seed is a URL or a row, best first."""
        given = [{"url": seed} if isinstance(seed, str) else seed for seed in seeds]
        usual = {"collection": collection, "created_at": START, "reasons": ["Much shared"], "score": 0.5}
        rows = pl.DataFrame(
            [usual | {"rank": n, "posted_url": row["url"]} | row for n, row in enumerate(given, 1)],
            contract("seeds").polars_schema,
        )
        rows = rows.with_columns(domains(rows["url"]), is_personal=is_social(pl.col("url")))
        _save(rows, ResultTable(self.lake, "seeds").partition(night(day), collection))
        own = contract("collections").conform(pl.DataFrame({"collection": [collection], "end": [end]}))
        others = read_table(self.lake, "collections").filter(pl.col("collection") != collection)
        _save(pl.concat([others, own]), collections_file(self.lake))
        return self

    def resolve(self, link, url):
        row = {"link": link, "link_key": url_key(link), "url": url, "state": "alive", "n_tries": 1, "tried_at": START}
        StoreTable(self.lake, "resolutions").upsert(pl.DataFrame([row]))

    def decide(self, decision, *targets, **options):
        return review.decide(self.settings, decision, targets, **options)

    def export(self, number=1, **changes):
        overrides = self.overrides | {f"export.{name}": value for name, value in changes.items()}
        return exports.export(load_settings(overrides=overrides), night(number)).folder


def listed(folder):
    return (folder / "seeds.txt").read_text().splitlines()


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


def reasons(file):
    return {row["url"]: row["reason"] for row in rows_of(file)}


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _save(rows, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.write_parquet(os.fspath(path))
