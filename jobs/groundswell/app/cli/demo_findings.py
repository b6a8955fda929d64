"""Prints what a tour found, read back from the lake, and what to try next."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from textwrap import wrap
from urllib.parse import urlsplit

import polars as pl

from groundswell.app.cli.output import console
from groundswell.config import Settings
from groundswell.curation.findings.highlights import strongest_topics
from groundswell.curation.findings.outcomes import IS_LEADING, MERGED, read_outcomes
from groundswell.curation.findings.standing import STANDS_OUT, read_standing
from groundswell.curation.review import held
from groundswell.lake.query.tables import read_current, read_table
from groundswell.lake.streams import Stream
from groundswell.stages.seeds.method.reasons import ORIGINS
from groundswell.text.counts import counted

TOPICS_SHOWN, VOICES_SHOWN, SEEDS_SHOWN, URL_CHARACTERS = 5, 3, 3, 36


def print_findings(settings: Settings) -> None:
    stream, lake = Stream.open(settings), Path(settings.lake.path)
    seeds = pl.concat(read_current(stream.lake, "seeds"))
    voices = pl.concat(read_current(stream.lake, "voices"))
    events = read_outcomes(stream).filter(pl.col("outcome") != MERGED)
    sections = {
        "Top topics (UTC)": _topics(stream),
        "Events with a collection": _events(events.filter(IS_LEADING)),
        "Also listed, with no collection": _events(events.filter(~IS_LEADING)),
        **{f"Top seeds of {name}": _seeds(own) for (name,), own in seeds.group_by("collection", maintain_order=True)},
        **{
            f"Top voices of {name}": _voices(own) for (name,), own in voices.group_by("collection", maintain_order=True)
        },
        "Seeds that only a tracked voice led to": _tracked(stream, seeds),
        "Links that were caught": _caught(stream, seeds),
        "Files": _files(lake),
        "Try next": _commands(lake),
    }
    screen = console()
    for heading, lines in sections.items():
        screen.print(f"\n{heading}", style="bold")
        for line in lines:
            screen.print(f"  {line}", soft_wrap=True)


def _topics(stream: Stream) -> Iterator[str]:
    topics = read_standing(stream, read_table(stream.lake, "topics")).filter(STANDS_OUT)
    for topic in strongest_topics(stream, topics).sort("score", descending=True).head(TOPICS_SHOWN).to_dicts():
        yield "{window_start:%a %H:%M}  {label} ({n_posts} posts, score {score:.1f})".format(**topic)


def _events(events: pl.DataFrame) -> Iterator[str]:
    for event in events.to_dicts():
        yield "{onset:%a %H:%M}  {label} ({kind}, {n_posts} posts, strength {strength:.1f})".format(**event)
        if event["why"]:
            yield f"   {event['why']}"


def _seeds(seeds: pl.DataFrame) -> Iterator[str]:
    for seed in seeds.head(SEEDS_SHOWN).to_dicts():
        yield f"{seed['rank']}. {seed['title'] or seed['url']} ({seed['domain']}, score {seed['score']:.2f})"
        yield from wrap("; ".join(seed["reasons"]), 100, initial_indent="   ", subsequent_indent="   ")


def _voices(voices: pl.DataFrame) -> Iterator[str]:
    for voice in voices.head(VOICES_SHOWN).to_dicts():
        posts = counted(voice["n_posts"], "post")
        yield f"{voice['rank']}. {_handle(voice['author'])} ({posts}, score {voice['score']:.2g})"


def _tracked(stream: Stream, seeds: pl.DataFrame) -> Iterator[str]:
    candidates = pl.concat(read_current(stream.lake, "candidates")).filter(pl.col("origins") == ["voice"])
    first_posts = candidates.select("collection", "url", id=pl.col("post_ids").list.first())
    authors = read_table(stream.lake, "posts").select("id", "author")
    for seed in seeds.join(first_posts.join(authors, on="id"), on=["collection", "url"], suffix="_post").to_dicts():
        yield f"{seed['title']} ({seed['domain']}, rank {seed['rank']}, from {_handle(seed['author'])})"


def _handle(author: str) -> str:
    return author.partition("@")[0]


def _caught(stream: Stream, seeds: pl.DataFrame) -> Iterator[str]:
    candidates = pl.concat(read_current(stream.lake, "candidates"))
    lowered = pl.col("reasons").list.eval(pl.element().filter(pl.element().str.starts_with("Lowered"))).list.first()
    faults = [
        candidates.select("url", fault="Rejected: " + pl.col("rejected")),
        candidates.select("url", fault="Kept unread: " + pl.col("unresolved")),
        seeds.filter(~pl.col("reasons").list.contains(ORIGINS["voice"])).select("url", fault=lowered),
        held(stream.settings).select("url", fault=pl.lit("Held for review: a personal post")),
    ]
    for url, fault in pl.concat(faults).drop_nulls().iter_rows():
        parts = urlsplit(url)
        yield f"{parts.hostname}{parts.path}"[:URL_CHARACTERS].ljust(URL_CHARACTERS) + f"…  {fault}"


def _files(lake: Path) -> Iterator[str]:
    places = {
        "report/index.html": "the report, for a browser",
        "exports/latest/seeds.txt": "tonight's list; crawlers' job files and a WACZ are beside it",
        "tables": "every result, as Parquet",
        "warc": "the pages and responses that were fetched",
    }
    width = len(str(lake)) + max(map(len, places)) + 3
    for place, about in places.items():
        yield f"{lake / place!s:<{width}}{about}"


def _commands(lake: Path) -> Iterator[str]:
    # `make demo` runs from a virtual environment that may not be on the PATH.
    program = ["groundswell"] if shutil.which("groundswell") else [sys.executable, "-m", "groundswell"]
    query = "select label, kind, onset, n_posts, query from events"
    for words in (["show", "seeds"], ["show", "voices"], ["review"], ["sql", query]):
        yield shlex.join([*program, *words, "--lake", str(lake)])
