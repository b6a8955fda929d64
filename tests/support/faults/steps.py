"""A small simulated lake's life, as commands."""

import json
from datetime import UTC, datetime

import polars as pl

from groundswell.config import load_settings
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import ANY_SOURCE, ASKED, TABLE, Forgotten
from groundswell.stages.collections.openings import open_by_hand
from support.happenings import FLOOD, QUAKE, burst, chatter
from support.posts import at, post, some_sharing

AUTHOR, THEIR_WORD, DELETED_WORD = "zqauthor", "zqtheirs", "zqdeleted"
ERASED_WORDS = (AUTHOR, THEIR_WORD, DELETED_WORD)
FLOOD_HOURS = {46: 30, 47: 20, 48: 10}
FLOODING = some_sharing("https://a.example/flood", burst(FLOOD, FLOOD_HOURS))
# The flood's posts before they are edited. The edits give its event another id, and so fill `event_aliases`.
MISTOLD = [
    row | {"text": other["text"]}
    for row, other in zip(FLOODING, burst(["wildfire", "Valparaiso", "smoke", "ash"], FLOOD_HOURS), strict=True)
]
FIRST = [
    *MISTOLD,
    *chatter(range(16, 52, 3), per_hour=8),
    *some_sharing("https://a.example/quake", burst(QUAKE, {26: 40, 27: 30})),
    post(1, 27, text=f"earthquake Kathmandu {DELETED_WORD}", author="u1", links=["https://b.example/gone"]),
    post(2, 27, text=f"earthquake Kathmandu {THEIR_WORD}", author=AUTHOR, links=[f"https://x.com/{AUTHOR}/status/2"]),
    post(3, 28, text="earthquake Kathmandu", author="u2", links=["https://c.example/typo"]),
]
LATE = [
    *FLOODING,
    post(3, 28, text="earthquake Kathmandu, corrected", author="u2", links=["https://c.example/right"]),
]
DELETION = {"delete": {"status": {"id": 1, "id_str": "1", "user_id": 1, "user_id_str": "1"}}}


class FirstDayOnly:
    """Worked out anew for each command, since midnight may pass between two."""

    def __str__(self):
        return f"maintain.keep_posts_for={(datetime.now(UTC) - at(24)).days}d"


def commands_in(folder):
    """Writes the input files, and gives each step's command, in order."""
    for name, posts in {"first": FIRST, "late": LATE}.items():
        rows = [{key: row[key] for key in row if key != "via"} | {"source": "twitter"} for row in posts]
        lines = [json.dumps(row, default=str) for row in [*rows, {"id": name, "created_at": "never", "text": "?"}]]
        (folder / f"{name}.jsonl").write_text("\n".join(lines))
    (folder / "deleted.jsonl").write_text(json.dumps(DELETION))
    return {
        "first ingest": ["ingest", folder / "first.jsonl"],
        "first run": ["run"],
        "first export": ["export", "--night", "2020-01-08"],
        "ingest of edits and a deletion": ["ingest", folder / "late.jsonl", folder / "deleted.jsonl"],
        "run after late posts": ["run"],
        "next export": ["export", "--night", "2020-01-09"],
        "maintain": ["maintain", "--now", "--set", FirstDayOnly()],
    }


def lake_at(root):
    return Lake.open(load_settings(overrides={"lake.path": root}))


def prepare(step, root):
    if step == "first run":
        open_by_hand(lake_at(root), "all")
    if step == "maintain":
        # As a `forget` leaves it that was killed once it had noted the name.
        lake, named = lake_at(root), pl.DataFrame({"author": [AUTHOR], "source": [ANY_SOURCE]})
        StoreTable(lake, TABLE).upsert(Forgotten.of(lake).entries(named, ASKED))
