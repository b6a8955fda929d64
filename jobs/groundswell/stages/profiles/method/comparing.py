"""The ten values by which collections are compared, and the distance over them."""

from collections.abc import Sequence
from itertools import combinations
from math import sqrt

import polars as pl

from groundswell.stages.profiles.method.measures import DIGITS

# Each value's column, with a short name for people.
COMPARED = {
    "content_diversity": "Content diversity",
    "entity_diversity": "Entity diversity",
    "url_diversity": "URL diversity",
    "domain_diversity": "Domain diversity",
    "host_diversity": "Host diversity",
    "social_share": "Social media",
    "archived_share": "Archived",
    "posted_share": "Posted",
    "topic_similarity": "Shared phrases",
    "reading_level": "Reading level",
}
# The thesis gives reading levels in sevenths, with 0.57 for the 11th grade.
EASIEST_GRADE, HARDEST_GRADE = 7, 14
COMPARED_PHRASES = 10
# One or two shared values would make unlike collections look close.
FEWEST_COMPARED = 3
DISTANCES = pl.Schema(
    {"collection": pl.String(), "other": pl.String(), "distance": pl.Float64(), "n_compared": pl.Int64()}
)


def comparable_values(profiles: pl.DataFrame, reference: Sequence[str] | None = None) -> pl.DataFrame:
    """`collection` and the ten values of COMPARED in [0, 1], for each row of `profiles`. Unknown stays null.

    `topic_similarity` exists only between two collections: it is the Jaccard index of a row's top phrases and
    `reference`, the `top_ngrams` of the one it is compared with. Without a reference it is null.
    """
    shared = [_jaccard(phrases, reference) for phrases in profiles["top_ngrams"].to_list()]
    return profiles.with_columns(
        topic_similarity=pl.Series(shared, dtype=pl.Float64),
        reading_level=((pl.col("reading_grade") - EASIEST_GRADE) / (HARDEST_GRADE - EASIEST_GRADE)).clip(0, 1),
    ).select("collection", *COMPARED)


def distances(profiles: pl.DataFrame) -> pl.DataFrame:
    """Every pair, nearest first. The Euclidean distance over the values that both have is scaled to [0, 1]."""
    against = [comparable_values(profiles, phrases).rows() for phrases in profiles["top_ngrams"].to_list()]
    rows = []
    for first, second in combinations(range(profiles.height), 2):
        (name, *own), (other, *theirs) = against[first][first], against[first][second]
        squares = [(a - b) ** 2 for a, b in zip(own, theirs, strict=True) if a is not None and b is not None]
        distance = round(sqrt(sum(squares) / len(squares)), DIGITS) if len(squares) >= FEWEST_COMPARED else None
        rows.append((name, other, distance, len(squares)))
    return pl.DataFrame(rows, DISTANCES, orient="row").sort("distance", "collection", "other", nulls_last=True)


def _jaccard(phrases: Sequence[str] | None, others: Sequence[str] | None) -> float | None:
    if not phrases or not others:
        return None
    own, theirs = set(phrases[:COMPARED_PHRASES]), set(others[:COMPARED_PHRASES])
    return len(own & theirs) / len(own | theirs)
