"""A collection's seeds as the next export would judge them, and the lists to download."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime

import polars as pl

from groundswell.curation.exports.forecast import forecast, outlook_of
from groundswell.curation.exports.formats import DETAILS, list_files
from groundswell.curation.exports.matrix import TABLE, CollectionFacts
from groundswell.curation.exports.nights import coming_night
from groundswell.curation.exports.selection import publishable
from groundswell.curation.exports.store import ExportStore
from groundswell.curation.review.verdicts import EVERY_COLLECTION, decisions_in_force, redirects
from groundswell.hashing import digest, stable_hash
from groundswell.lake.contracts import contract
from groundswell.lake.query.tables import read_table
from groundswell.report.inputs import Inputs, Row, post_keys
from groundswell.stages.collections.changes import DESCRIPTION, Curated
from groundswell.times import DAY

DOWNLOADS = {
    "seeds.txt": "Plain list",
    "seeds.csv": "CSV with proxies",
    "browsertrix.yaml": "Browsertrix job",
    "archive-it.ods": "Archive-It sheet",
}


@dataclass(frozen=True)
class Seeds:
    shown: list[Row]
    proxies: dict[str, str]
    """The columns that have a value for some seed, with their meanings."""
    counts: dict[str, int]
    """Seeds by status."""
    downloads: dict[str, tuple[str, bytes]]
    """By path: a name for people, and the file."""
    curated: Curated


class SeedLists:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs, lake = inputs, inputs.lake
        self._decisions, self._leads = decisions_in_force(lake), redirects(lake)
        # What any export has listed counts as handed over, even if that export was for tonight.
        after = (night + DAY for night in ExportStore(lake).matrices())
        night = max([coming_night(datetime.now(UTC), inputs.settings.export), *after])
        self._outlook = outlook_of(lake, inputs.settings, night, read_table(lake, "collections"))
        self._closed = set(self._outlook.closed)
        self._decided, self._handed = _digests(self._decisions), _digests(self._outlook.handed)
        last_night = inputs.rows(TABLE, sorted(inputs.listing(TABLE))[-1:])
        self._urgencies = last_night.select("collection", "url", "urgency", "urgency_reasons").drop_nulls("urgency")
        self._urgent = _digests(self._urgencies)

    def stamp(self, collection: str) -> str:
        """What its list depends on, besides its seeds. Another collection's is no reason to make its page again."""
        parts = self._outlook.parts_of(collection)
        decided = [self._decided.get(scope) for scope in (EVERY_COLLECTION, *parts)]
        facts = self._outlook.remit_facts.filter(pl.col("collection").is_in(parts)).rows()
        own = self._handed.get(collection), self._urgent.get(collection), self._outlook.curated.get(collection)
        return digest(parts, decided, facts, own, collection in self._closed)

    def of(self, collection: str) -> Seeds:
        settings, curated = self._inputs.settings, self._outlook.curated.get(collection, Curated())
        seeds = self._inputs.rows("seeds", self._outlook.parts_of(collection))
        if seeds.is_empty() or collection in self._outlook.wholes:
            return Seeds([], {}, {}, {}, curated)
        rows = forecast(seeds, self._decisions, self._leads, self._outlook, collection).filter("is_current")
        rows = rows.join(self._urgencies, on=["collection", "url"], how="left", maintain_order="left")
        # This list is in order of rank, has what was handed over too, and lacks what only a night's export can tell.
        listed = publishable(rows.with_columns(is_closed=False)).filter(pl.col("status").is_in(["listed", "closed"]))
        listed = listed.drop("change").with_columns(position=pl.int_range(1, pl.len() + 1))
        listed = listed.with_columns(pl.lit(None, pl.String).alias(name) for name in DETAILS if name not in listed)
        facts = {collection: CollectionFacts(**{name: asdict(curated)[name] for name in DESCRIPTION})}
        files = list_files(listed, collection, settings.export.scope, facts) if listed.height else {}
        is_held, most = pl.col("status") == "held", settings.report.max_seeds
        shown = rows.filter((pl.int_range(pl.len()) < most) | (is_held & (is_held.cum_sum() <= most)))
        columns = contract("seeds").columns
        return Seeds(
            with_posts(self._inputs, shown),
            {name: columns[name].about for name in columns if name.startswith("qp_") and shown[name].count()},
            dict(rows["status"].value_counts().iter_rows()),
            {
                f"downloads/{collection}.{name}": (says, files[name])
                for name, says in DOWNLOADS.items()
                if name in files
            },
            curated,
        )


def with_posts(inputs: Inputs, seeds: pl.DataFrame) -> list[Row]:
    """A seed with no title, or a held one, says little by itself. So it comes with the `post` that carried it."""
    is_bare = (pl.col("title").fill_null("") == "") | pl.col("is_personal")
    bare = seeds.filter(is_bare, pl.col("post_ids").list.len() > 0).drop_nulls("created_at")
    keys = {row["url"]: post_keys(row)[0] for row in bare.select("url", "post_sources", "post_ids").to_dicts()}
    posts = inputs.posts(keys.values(), bare["created_at"].dt.date().unique().sort())
    return [row | {"post": posts.get(keys[row["url"]]) if row["url"] in keys else None} for row in seeds.to_dicts()]


def _digests(rows: pl.DataFrame) -> dict[str, int]:
    hashes = rows.select("collection", hash=stable_hash(pl.struct(pl.all()).struct.json_encode()) // 2**32)
    return dict(hashes.group_by("collection").sum().iter_rows())
