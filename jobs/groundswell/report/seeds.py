"""A collection's seeds as an export would judge them now, and the lists to download."""

from dataclasses import dataclass

import polars as pl

from groundswell.curation.exports.formats import DETAILS, list_files
from groundswell.curation.exports.history import handed_over
from groundswell.curation.exports.selection import publishable, select
from groundswell.curation.exports.store import TABLE
from groundswell.curation.review.verdicts import EVERY_COLLECTION, decisions_in_force, redirects
from groundswell.hashing import digest
from groundswell.lake.contracts import contract
from groundswell.report.inputs import Inputs, Row, post_keys
from groundswell.times import EPOCH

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


class SeedLists:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._decisions, self._leads = decisions_in_force(inputs.lake), redirects(inputs.lake)
        self._nothing_handed = handed_over({}, EPOCH.date()).with_columns(is_captured=False, is_missed=False)
        by_scope = self._decisions.sort("target_key").partition_by("collection", as_dict=True)
        self._digests = {scope: digest(rows.rows()) for (scope,), rows in by_scope.items()}
        last_night = inputs.rows(TABLE, sorted(inputs.listing(TABLE))[-1:])
        self._urgencies = last_night.select("collection", "url", "urgency", "urgency_reasons").drop_nulls("urgency")
        self._urgent = self._urgencies.rows_by_key("collection")

    def stamp(self, collection: str) -> str:
        """Its decisions and urgencies. Another collection's are no reason to make its page again."""
        return digest(self._digests.get(EVERY_COLLECTION), self._digests.get(collection), self._urgent.get(collection))

    def of(self, collection: str) -> Seeds:
        settings, terms = self._inputs.settings, contract(TABLE)
        seeds = self._inputs.rows("seeds", [collection])
        if seeds.is_empty():
            return Seeds([], {}, {}, {})
        ranked = seeds.select(name for name in terms.columns if name in seeds.columns)
        rows = select(ranked, self._decisions, self._leads, self._nothing_handed, [], settings.export)
        rows = rows.filter(collection=collection)
        rows = rows.join(self._urgencies, on=["collection", "url"], how="left", maintain_order="left")
        listed = publishable(rows).filter(status="listed")
        # This list is in order of rank, and lacks what only a night's export can tell.
        listed = listed.drop("change").with_columns(position=pl.int_range(1, pl.len() + 1))
        listed = listed.with_columns(pl.lit(None, pl.String).alias(name) for name in DETAILS if name not in listed)
        files = list_files(listed, collection, settings.export.scope) if listed.height else {}
        is_held, most = pl.col("status") == "held", settings.report.max_seeds
        shown = rows.filter((pl.int_range(pl.len()) < most) | (is_held & (is_held.cum_sum() <= most)))
        columns = contract("seeds").columns
        return Seeds(
            self._with_posts(shown.to_dicts(), seeds),
            {name: columns[name].about for name in columns if name.startswith("qp_") and shown[name].count()},
            dict(rows["status"].value_counts().iter_rows()),
            {
                f"downloads/{collection}.{name}": (says, files[name])
                for name, says in DOWNLOADS.items()
                if name in files
            },
        )

    def _with_posts(self, shown: list[Row], seeds: pl.DataFrame) -> list[Row]:
        """A bare short link tells a curator nothing, so a seed with no title comes with the `post` that carried it."""
        is_bare = pl.col("url").is_in([row["url"] for row in shown if not row["title"]])
        bare = seeds.filter(is_bare, pl.col("post_ids").list.len() > 0).drop_nulls("created_at")
        keys = {row["url"]: post_keys(row)[0] for row in bare.select("url", "post_sources", "post_ids").to_dicts()}
        posts = self._inputs.posts(keys.values(), bare["created_at"].dt.date().unique().sort())
        return [row | {"post": posts.get(keys[row["url"]]) if row["url"] in keys else None} for row in shown]
