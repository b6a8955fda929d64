"""Prints profiles side by side, for people."""

from pathlib import PurePath
from typing import Any

import polars as pl

from groundswell.app.cli.output import print_rows
from groundswell.curation.profiling.standalone import Profiles

SIDE_BY_SIDE = 3
UNKNOWN = "unknown"
# A line's heading, and how it is written from a row of `profiles`.
LINES = {
    "Links": "{n_links:,}",
    "Pages with text": "{n_pages:,}",
    "Share of the top hosts": "{top_hosts_share:.0%}",
    "Content diversity, by words": "{content_diversity:.2f}",
    "Content diversity, by names": "{entity_diversity:.2f}",
    "Published": "{first_published_at:%Y-%m-%d} to {last_published_at:%Y-%m-%d}",
    "Median age when collected": "{median_age_days:,.1f} days",
    "Median date mentioned": "{median_mentioned_at:%Y-%m-%d}",
    "URL diversity": "{url_diversity:.2f}",
    "Host diversity": "{host_diversity:.2f}",
    "Domain diversity": "{domain_diversity:.2f}",
    "Social media": "{social_share:.0%}",
    "Archived": "{archived_share:.0%} of {n_looked_up:,}",
    "Posted": "{posted_share:.0%}",
    "Reading grade (quartiles)": "{reading_grade:.1f} ({reading_grade_q1:.1f} to {reading_grade_q3:.1f})",
}
RANKED = {"ngram": "Phrase", "host": "Host"}


def print_profiles(found: Profiles) -> None:
    rows, paths = found.profiles.to_dicts(), found.profiles["collection"].to_list()
    short = {path: PurePath(path).name or path for path in paths}
    names = short if len(set(short.values())) == len(paths) else {path: path for path in paths}
    for start in range(0, len(rows), SIDE_BY_SIDE):
        columns = {names[row["collection"]]: _cells(row, found.profile_counts) for row in rows[start:][:SIDE_BY_SIDE]}
        ranks = [f"{word} {rank}" for word in RANKED.values() for rank in range(1, 101)]
        headings = [line for line in (*LINES, *ranks) if any(line in cells for cells in columns.values())]
        table = {"": headings} | {name: [cells.get(line, "") for line in headings] for name, cells in columns.items()}
        print("\n" * bool(start), end="")
        print_rows(pl.DataFrame(table), "table")
    if len(rows) > 1:
        print()
        print_rows(found.distances.with_columns(pl.col("collection", "other").replace(names)), "table")


def _cells(row: dict[str, Any], counts: pl.DataFrame) -> dict[str, str]:
    known = {name: value for name, value in row.items() if value is not None}
    cells = {heading: _filled(template, known) for heading, template in LINES.items()}
    own = counts.filter(pl.col("kind").is_in(list(RANKED)), collection=row["collection"])
    ranked = own.select("kind", "rank", "value", "n_links").iter_rows()
    return cells | {f"{RANKED[kind]} {rank}": f"{value} ({n_links:,})" for kind, rank, value, n_links in ranked}


def _filled(template: str, known: dict[str, Any]) -> str:
    try:
        return template.format_map(known)
    except KeyError:
        return UNKNOWN
