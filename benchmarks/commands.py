"""Every command and DAG task as a cold process, and every Python call in a warm one, on simulated posts.

Arguments choose among the inputs `tiny` and `large`, and among the parts `commands`, `calls` and `dags`.
Whatever fetches has a lake of its own, whose sources and links are all servers on loopback.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from captured_speed import simulated_crawl
from entity_index import dumps
from groundswell import Groundswell
from groundswell.runtime.engines.spark import LOCAL_CONF
from groundswell.stages.registry import stage_names
from harness import WORK, Finished, command, groundswell, load, median_seconds, print_table, require_shared
from scale import peopled

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import services_records
from support.collecting import prose
from support.following import Network
from support.loopback import Loopback, Reply

Figures = Iterator[tuple[str, float]]

# No other benchmark or test uses this seed or these sizes.
SEED, HOURS = 71, 46
POSTS_AN_HOUR = {"tiny": 12, "large": 11_000}
QUERY, NIGHT = "Varnholt dam", "2020-01-08"
CUTOFF = "datetime(2020, 1, 8, tzinfo=UTC)"
HOUR = "datetime(2020, 1, 7, 22, tzinfo=UTC), datetime(2020, 1, 7, 23, tzinfo=UTC)"
SQL = "SELECT author, count(*) FROM posts GROUP BY 1 ORDER BY 2 DESC LIMIT 5"
SAYS_SPARK = "import sys; print('Spark started' * ('pyspark.java_gateway' in sys.modules), file=sys.stderr)"
# A night that is made long after its cut-off runs the stages again without the later posts, if there are any.
NIGHTS = {
    "`nightly`": 'export.cutoff = "00:00"',
    "`nightly`, all on Spark": 'export.cutoff = "00:00"\nschedule.local_up_to = 0',
    "`nightly`, made late": 'export.cutoff = "22:00"',
}
BARE_SPARK = f"""
from pyspark.sql import SparkSession
SparkSession.builder.master("local[*]").config(map={LOCAL_CONF}).getOrCreate()
"""
# Each is a command, and the call that does the same.
STEPS = [
    ("--help", ""),
    ("init --config fresh.toml", ""),
    ("ingest posts.csv", "ingest('posts.csv')"),
    (f"collect dam --query '{QUERY}'", f"collect('dam', '{QUERY}')"),
    ("run --dry-run", "pending()"),
    ("run", "run()"),
    ("run # nothing to do", "run() # nothing to do"),
    *((name, f"{name}()") for name in ("status", "reading", "voices", "review", "alerts", "metrics", "release")),
    *((f"{name} {table}", f"{name}('{table}')") for name in ("show", "validate") for table in ("topics", "seeds")),
    ("lineage seeds", "lineage('seeds')"),
    (f"sql '{SQL}'", f"sql('{SQL}')"),
    (f"rank links.csv --query '{QUERY}'", f"rank('links.csv', '{QUERY}')"),
    ("", "review_sheet('sheet.csv', top=20)"),
    ("", "review_import('decisions.csv')"),
    ("review block news1.example", "review('block', 'news1.example')"),
    ("", "serve() # opened and closed"),
    (f"export --night {NIGHT}", f"export('{NIGHT}')"),
    (f"captured crawl.warc.gz --night {NIGHT}", f"captured('crawl.warc.gz', night='{NIGHT}')"),
    ("profile dam", "profile('dam')"),
    ("refind results.csv", "refind('results.csv')"),
    ("report", "report()"),
    ("forget author0", "forget('author0')"),
    ("forget --list", "forgotten()"),
    ("forget --lift author0", "lift('author0')"),
    ("maintain", "maintain()"),
    ("", "collect('wide', 'people')"),
    ("", "run(only='collections')"),
    ("", "refit('ratings.csv', 'wide')"),
    ("run --publish-as trial --only topics", "run(publish_as='trial', only='topics')"),
    ("compare trial", "compare('trial')"),
    ("settings", "past_settings()"),
    ("", "restore_settings(lake.past_settings()['settings_id'][0].as_py())"),
    ("ingest next.parquet", "ingest('next.parquet')"),
    ("undo", "ingests()"),
    ("undo last", "undo('last')"),
    ("entities wiki/page.sql.gz wiki/redirect.sql.gz", "entities('wiki/page.sql.gz', 'wiki/redirect.sql.gz')"),
    ("demo --lake demo", ""),
]
FETCHING_STEPS = [
    ("crawl --source it", "crawl('it')"),
    (f"collect live --query '{QUERY}'", f"collect('live', '{QUERY}')"),
    ("crawl", "crawl()"),
    ("refind --save", "save_search_results()"),
    ("refind", "refind()"),
    ("run # after the crawl", "run() # after the crawl"),
    ("export --check", "check_seeds()"),
]


def write_input(per_hour: int) -> None:
    files = sorted(load("text", HOURS + 1, per_hour, SEED).iterdir())
    hours = [peopled(pl.read_parquet(path), hour) for hour, path in enumerate(files)]
    hours.pop().write_parquet("next.parquet")
    posts = pl.concat(hours)
    posts.select("id", "created_at", "text", "author", pl.col("links").list.first()).write_csv("posts.csv")
    links = posts.select("text", "shares", url=pl.col("links").list.first()).drop_nulls()
    links.write_csv("links.csv")
    links.head(20).select(pl.col("url").unique(), decision=pl.lit("accept")).write_csv("decisions.csv")
    posts.group_by("author").len("rating").write_csv("ratings.csv")
    n_days, rng = 4 + per_hour // 30, np.random.default_rng(SEED)
    results = [
        {"query": f"query {query}", "date": date(2020, 1, 1) + timedelta(days=day), "rank": rank + 1, "url": url}
        for query in range(1 + per_hour // 1_000)
        for day in range(n_days)
        for rank, url in enumerate(f"https://news.example/{query}/{day * 20 + n}" for n in rng.permutation(80)[:50])
    ]
    pl.DataFrame(results).write_csv("results.csv")
    shutil.copy(simulated_crawl(2 * per_hour, per_hour // 10 + 1), "crawl.warc.gz")
    shutil.copytree(dumps(10 * per_hour), "wiki")


@contextmanager
def fetching(per_hour: int) -> Iterator[None]:
    """Changes to a lake whose source has a tenth of an hour's posts, with their links, their authors and a search."""
    with Network() as network, Loopback() as site:
        services_records.HOME = network.url()
        names = [f"author{number}" for number in range(3 + per_hour // 100)]
        links = [site.url(f"/{number}") for number in range(2 + per_hour // 50)]
        for number in range(6 + per_hour // 10):
            network.say(names[number % len(names)], f"{QUERY} {number} {links[number % len(links)]}", hours_ago=0.5)
        network.follows = {(name, other) for name in names for other in names[:20] if name != other}
        for number in range(len(links)):
            site.on(f"/{number}", Reply(f"<title>{QUERY} {number}</title><p>{QUERY}. {prose(number)}"))
        site.on("/search", lambda seen: Reply({"results": [{"url": url} for url in links[:50]]}))
        Path("groundswell.toml").write_text(
            f'lake.path = "fetched"\ncollections.searxng = "{site.url()}"\n'
            'net = {allow_hosts = ["127.0.0.1"], api_delay_seconds = 0, page_delay_seconds = 0}\n'
            f'crawl.sources.it = {{type = "mastodon", server = "{network.url()}", lookback = "1d"}}\n'
        )
        yield


def steps(per_hour: int) -> Iterator[tuple[str, str]]:
    yield from STEPS
    with fetching(per_hour):
        yield from FETCHING_STEPS


def commands(per_hour: int) -> Figures:
    for line, _ in steps(per_hour):
        if line:
            yield f"`{line}`", groundswell(*shlex.split(line, comments=True)).seconds


def calls(per_hour: int) -> Figures:
    def make(call: str) -> None:
        result = eval(f"lake.{call}", {"lake": Groundswell()})
        if call.startswith("serve"):
            with result:
                pass

    for _, call in steps(per_hour):
        if call:
            yield f"`{call}`", median_seconds(partial(make, call), repeats=1)


def task(module: str, call: str, task_id: str = "") -> Finished:
    """What Airflow's worker runs, in a process of its own as there."""
    begin = f"from groundswell.app.scheduled import begin_task; begin_task({task_id or call.partition('(')[0]!r})"
    imports = f"{begin}; from datetime import UTC, datetime; from groundswell.app.scheduled.{module} import *"
    return command(sys.executable, "-c", f"{imports}; print({call}); {SAYS_SPARK}")


def topic_tasks(computed: Finished) -> list[Finished]:
    run_id = computed.stdout.split()[-1]
    return [computed, *(task("topics", f"{step}_topics({run_id!r})", step) for step in ("gate", "publish"))]


def backfill_tasks() -> list[Finished]:
    """Of every stage, for all time."""
    names = stage_names()
    asked = f"Backfill(dict.fromkeys(PARAMETERS), {names}, set({names}))"
    topics = topic_tasks(task("backfill", f"{asked}.compute_topics()", "compute"))
    return [*topics, *(task("backfill", f"{asked}.advance({name!r})", name) for name in names[1:])]


def dags(per_hour: int) -> Figures:
    def dag(name: str, *tasks: Finished) -> tuple[str, float]:
        return name, sum(each.seconds for each in tasks)

    def n_sessions(tasks: list[Finished]) -> int:
        return sum("Spark started" in each.stderr for each in tasks)

    groundswell("ingest", "posts.csv")
    groundswell("collect", "dam", "--query", QUERY)
    yield dag("`backfill`", *(backfill := backfill_tasks()))
    yield "`backfill`: Spark sessions", n_sessions(backfill)
    groundswell("report")
    groundswell("ingest", "next.parquet")
    yield (hourly := dag("`hourly`", *topic_tasks(task("topics", f"compute_hour({HOUR})", "compute"))))
    yield "A bare Spark start, with no job", (spark := command(sys.executable, "-c", BARE_SPARK).seconds)
    yield "`hourly`, as a multiple of that start", hourly[1] / spark
    yield dag("`events`", *(task("events", f"follow_topics({name!r})", name) for name in ("stories", "events")))
    for number, (name, settings) in enumerate(NIGHTS.items()):
        shutil.copytree("lake", f"night{number}", symlinks=True)
        Path("groundswell.toml").write_text(f'lake.path = "night{number}"\n{settings}')
        ranked = task("nightly", f"rank_seeds({CUTOFF})", "seeds")
        night = [ranked, task("nightly", f"export_night({CUTOFF})", "export")]
        night.append(task("nightly", f"advance('profiles', {ranked.stdout.split()[-1]!r})", "profiles"))
        yield dag(name, *night)
        yield f"{name}: Spark sessions", n_sessions(night)
    watching = [task("monitoring", step) for step in ("send_alerts()", "save_metrics()")]
    yield dag("`report`", *watching, task("report", "refresh_report()", "report"))
    yield dag("`maintenance`", task("maintenance", "maintain_lake()"))
    with fetching(per_hour):
        polled = task("crawl", "poll('it')")
        groundswell("collect", "dam", "--query", QUERY)
        groundswell("run", "--only", "collections")
        yield dag("`crawl`", polled, task("crawl", "expand_collections()"))
        yield dag("`voices`", task("voices", "follow_authors()"))
        yield dag("`refind`", task("refind", "save_search_results()"))


PARTS = {"commands": commands, "calls": calls, "dags": dags}


def measure(part: Callable[[int], Figures], per_hour: int) -> dict[str, float]:
    folder = WORK / f"commands-{per_hour}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.environ["GROUNDSWELL_CONFIG"] = str(folder / "groundswell.toml")
    with chdir(folder):
        Path("groundswell.toml").touch()
        write_input(per_hour)
        figures = dict(part(per_hour))
    shutil.rmtree(folder)
    return figures


if __name__ == "__main__":
    require_shared()
    if unknown := set(sys.argv[1:]) - {*POSTS_AN_HOUR, *PARTS}:
        raise SystemExit(f"Choose among {', '.join([*POSTS_AN_HOUR, *PARTS])}, not {', '.join(unknown)}.")
    sizes, parts = ([name for name in own if name in sys.argv] or list(own) for own in (POSTS_AN_HOUR, PARTS))
    for name in parts:
        if name == "calls":
            measure(calls, POSTS_AN_HOUR["tiny"])  # It warms the process.
        figures = [measure(PARTS[name], POSTS_AN_HOUR[size]) for size in sizes]
        rows = [[step, *(f"{round(each[step], 2):g}" for each in figures)] for step in figures[0]]
        print_table(f"All {name}", ["Seconds", *(f"{HOURS * POSTS_AN_HOUR[size]:,} posts" for size in sizes)], rows)
