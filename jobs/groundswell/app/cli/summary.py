"""What `run` prints: counts on stderr, and on stdout its collections, its other events, and else its topics."""

import sys
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

import polars as pl
from rich.text import Text

from groundswell.app.cli.output import LISTED_COLLECTIONS, console, print_rows, printable
from groundswell.config import Settings
from groundswell.curation.findings.highlights import first_reports, strongest_topics
from groundswell.curation.findings.outcomes import (
    DISMISSED,
    IS_LEADING,
    NEAR_MISS,
    OUTSIDE,
    events_during,
    read_outcomes,
)
from groundswell.curation.findings.standing import STANDS_OUT, TOO_EARLY, read_standing
from groundswell.errors import InputError
from groundswell.lake import Lake
from groundswell.lake.query.tables import read_table
from groundswell.lake.streams import Stream
from groundswell.stages.pipeline import Outcome, Request, pending_work
from groundswell.text.counts import counted

SAMPLE_CHARACTERS, LABEL_CHARACTERS = 110, 48
QUOTED, EXAMPLES = 10, 3
OTHERS = {
    OUTSIDE: ("event outside the remit", "events outside the remit", "news that the archive may not collect"),
    DISMISSED: ("dismissed event", "dismissed events", "a curator withdrew the collection"),
    NEAR_MISS: ("near miss", "near misses", "news, but not among the strongest"),
    "game": ("game", "games", "a hashtag with unrelated posts"),
    "advert": ("advert", "adverts", "posts that lead to one page"),
    "campaign": ("campaign", "campaigns", "copies or a template"),
    "routine": ("routine subject", "routine subjects", "bulletins, weekly habits or one account"),
}


def print_outcome(outcome: Outcome, request: Request, form: str) -> None:
    if outcome.windows is None:
        return
    stream, period = outcome.stream, outcome.covered(request.period)
    if form != "table":
        print_rows(strongest_topics(stream, read_table(stream.lake, "topics", period)), form)
        return
    events = events_during(read_outcomes(stream), period)
    leading, others = events.filter(IS_LEADING), events.filter(~IS_LEADING)
    open_now = read_table(stream.lake, "collections").filter(state="open")
    if leading.height:
        _print("Collections (UTC)", _collections(stream, leading, period.start))
    else:
        topics = read_standing(stream, read_table(stream.lake, "topics", period))
        windows = outcome.windows.filter(gate="passed")
        if topics.height:
            _print_topics(stream, topics)
        elif windows["n_posts"].sum() and others.is_empty():
            say(_why_no_topics(stream.settings, windows))
        if "events" in request.stages(stream):
            say(f"\nNo event in these windows earned a collection. Open now: {counted(open_now.height, 'collection')}.")
    if "collections" in request.stages(stream) and (own := open_now.filter(pl.col("event_id").is_null())).height:
        _print("Opened by hand", _opened_by_hand(own))
    if others.height:
        _print("Also listed, with no collection", _others(others))
        say("\n`groundswell show events` and the report give each event's reason.")


def print_pending(request: Request, files: Sequence[Path], form: str) -> None:
    for path in files:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        say(f"Would ingest {path}, and compute the windows that it changes.")
    if files and not Lake.exists(request.settings):
        return
    work = pending_work(request)
    if work.height or form != "table":
        print_rows(work, form)
    else:
        say("The stored posts leave nothing to compute.")


def _collections(stream: Stream, events: pl.DataFrame, start: datetime | None) -> Iterator[Text]:
    """One line each, in time order. The strongest also quote their first report."""
    shown = events.sort(-pl.col("strength"), "event_id").head(LISTED_COLLECTIONS)
    reports = first_reports(stream, shown.head(QUOTED))
    shown = shown.with_columns(
        printable(pl.col("label"), LABEL_CHARACTERS),
        report=printable(pl.lit(reports.extend_constant(None, shown.height - len(reports))), SAMPLE_CHARACTERS),
    )
    width = max(Text(label).cell_len for label in shown["label"])
    for event in shown.sort("onset", "event_id").to_dicts():
        label = Text(event["label"], "bold")
        label.align("left", width)
        rest = f"  {counted(event['n_posts'], 'post'):>12}  {event['collection'] or '(not opened yet)'}"
        if start and event["earned_at"] and event["earned_at"] < start:
            rest += " (opened earlier)"
        yield Text.assemble(f"{event['onset']:%Y-%m-%d %H:%M}  ", label, (rest, "dim"))
        if event["report"]:
            yield Text(f"    {event['report']}")
    if n_left := events.height - shown.height:
        yield Text(f"And {n_left:,} weaker. `groundswell show collections --format csv` prints them all.")


def _opened_by_hand(collections: pl.DataFrame) -> Iterator[Text]:
    for row in collections.sort("collection").head(LISTED_COLLECTIONS).to_dicts():
        counts = f"  {counted(row['n_posts'], 'post')}, {counted(row['n_candidates'], 'candidate link')}"
        yield Text.assemble((row["collection"], "bold"), (counts, "dim"))


def _others(events: pl.DataFrame) -> Iterator[Text]:
    events = events.sort(-pl.col("strength"), "event_id").with_columns(printable(pl.col("label"), LABEL_CHARACTERS))
    for outcome, (noun, plural, meaning) in OTHERS.items():
        if labels := events.filter(outcome=outcome)["label"].to_list():
            yield Text(f"{counted(len(labels), noun, plural)}: {meaning}")
            yield Text("    " + "; ".join(labels[:EXAMPLES]) + "; …" * (len(labels) > EXAMPLES), "dim")


def _print_topics(stream: Stream, topics: pl.DataFrame) -> None:
    clear, early = topics.filter(STANDS_OUT), topics.filter(standing=TOO_EARLY)
    if clear.height:
        _print("Strongest topics (UTC)", _topics(stream, clear))
    elif early.height == topics.height:
        _print("Repeated subjects (UTC). The stream is too new to tell news from chance.", _topics(stream, early))
    else:
        say(f"No topic stands out as news. `groundswell show topics` has the {counted(topics.height, 'topic')} found.")


def _topics(stream: Stream, topics: pl.DataFrame) -> Iterator[Text]:
    strongest = strongest_topics(stream, topics)
    for topic in strongest.with_columns(
        printable(pl.col("label")), sample=printable(pl.col("sample"), SAMPLE_CHARACTERS)
    ).to_dicts():
        expected = "" if topic["n_expected"] is None else f", {topic['n_expected']:,.1f} expected"
        counts = f"  {topic['n_posts']:,} posts{expected}, score {topic['score']:,.3g}"
        yield Text.assemble(f"{topic['window_start']:%Y-%m-%d %H:%M}  ", (topic["label"], "bold"), (counts, "dim"))
        if topic["sample"]:
            yield Text(f"    {topic['sample']}")


def _why_no_topics(settings: Settings, windows: pl.DataFrame) -> str:
    if windows["n_untagged"].sum() == windows["n_posts"].sum():
        return f"No post has a tag of the kinds in tags.kinds ({', '.join(settings.tags.kinds)})."
    if windows["n_pairs"].sum():
        return "Nothing emerged. Tags recur, but only in copies, from few accounts, or at their usual rates."
    return (
        f"Nothing emerged. A topic needs {settings.topics.min_count} posts in one window. "
        "To gather posts on a subject of your own, use `groundswell collect NAME --query WORDS`."
    )


def _print(heading: str, lines: Iterator[Text]) -> None:
    screen = console()
    screen.print(f"\n{heading}\n", style="bold")
    for line in lines:
        screen.print(line, soft_wrap=True)


def say(message: str) -> None:
    print(message, file=sys.stderr)
