"""Small made-up lists of links about a flood."""

from datetime import UTC, datetime, timedelta

import polars as pl

from groundswell.config.seeds import SeedSettings
from groundswell.stages.seeds.method import Subject, rank_candidates

QUERY = "lagos river flood"
START = datetime(2024, 5, 1, tzinfo=UTC)
FLOOD = Subject(QUERY)
HEADLINE = "Lagos river flood forces thousands from their homes as rescue boats arrive"
ORIGINAL = "https://herald.example/2024/lagos-river-flood-forces-thousands-from-homes"
ARTICLE = (
    "Thousands of people left their homes in Lagos on Wednesday after the river broke its banks and a flood covered "
    "the eastern districts. Rescue boats reached the market by noon, the state emergency agency said, and schools "
    "were opened as shelters. Engineers warned that more rain is expected this week, and that the old drainage canals "
    "cannot carry it. Traders counted their losses while volunteers handed out food, blankets and drinking water."
)
OTHERS = {
    "https://post.example/river-flood-closes-lagos-schools": "Schools closed in Lagos as the river flood spreads",
    "https://times.example/lagos-flood-shelters-open": "Shelters open for thousands, boats rescue families in Lagos",
    "https://sport.example/cup-final-report": "A late goal settles the cup final",
    "https://food.example/ten-quick-soups": "Ten quick soups for busy evenings",
}


def link(url, text=None, hours=1, **more):
    return {"url": url, "text": text, "created_at": START + timedelta(hours=hours), **more}


def flood_links(**of_original):
    others = [link(url, text, hours=2 + place) for place, (url, text) in enumerate(OTHERS.items())]
    return [link(ORIGINAL, HEADLINE) | of_original, *others]


def ranked(rows, subject=FLOOD, **settings):
    return rank_candidates(pl.DataFrame(rows, infer_schema_length=None), subject, SeedSettings(**settings))


def seed(seeds, url):
    return seeds.row(by_predicate=pl.col("url") == url, named=True)
