"""Takes ten days of simulated posts through every command, at two sizes, with default settings.

    scale.py [MILLIONS ...]    2 and 20 unless given

The smallest size is also taken as one collection with no query, and as a single hour.
Each step is a cold process. Its figures are saved beside the lake, so an interrupted run continues where it stopped.
"""

import json
import resource
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.stages.registry import stage_names
from harness import WORK, groundswell, load, print_table, require_shared

HOURS = 240
FEW_POSTS = 48_000
LAST_NIGHT = "2020-01-15"
# The hour at which each begins, and its words. The last is still going on at the end.
EVENTS = {
    40: "Varnholt dam collapse",
    85: "Quillmere ferry capsized",
    130: "Ostrabeck refinery blaze",
    175: "Drumlanny tunnel derailment",
    215: "Kestrava volcano eruption",
}
EVENT_HOURS = 36
EVENT_SHARE = 0.05
LINKING_SHARE = 0.2
NEXT_HOUR = ("one more hour: ingest", "one more hour: run")

Steps = dict[str, list[object]]
Figures = dict[str, dict[str, float]]


def peopled(posts: pl.DataFrame, hour: int) -> pl.DataFrame:
    """Adds authors, links, replies and the events. The numbers of authors and of links grow with the posts."""
    n, rng = posts.height, np.random.default_rng(hour)

    def skewed(most: int) -> pl.Expr:
        return pl.lit(pl.Series((most * rng.random(n) ** 3).astype(np.int64)))

    def chance(share: float) -> pl.Expr:
        return pl.lit(pl.Series(rng.random(n) < share))

    text, subject, page = pl.col("text"), pl.lit(f"day{hour // 24}"), skewed(2 * n)
    for start, words in EVENTS.items():
        if 0 <= hour - start < EVENT_HOURS:
            is_about = chance(EVENT_SHARE * 0.93 ** (hour - start))
            text = pl.when(is_about).then(pl.format(f"{words}: {{}}", text)).otherwise(text)
            subject = pl.when(is_about).then(pl.lit(words.lower().replace(" ", "-"))).otherwise(subject)
    link = pl.format("https://news{}.example/{}/{}", page % 997, subject, page)
    return posts.with_columns(
        text=text,
        author=pl.format("author{}", skewed(24 * n)),
        links=pl.when(chance(LINKING_SHARE)).then(pl.concat_list(link)),
        reply_to=pl.when(chance(0.1)).then(pl.col("id").shift(50)),
        shares=skewed(30),
        likes=skewed(100),
    )


def write_input(folder: Path, hours: int, posts_per_hour: int) -> list[Path]:
    """A file for each hour."""
    if not (finished := folder / "input").exists():
        plain = load("text", hours, posts_per_hour).rename(folder.with_suffix(".part"))
        for hour, path in enumerate(sorted(plain.iterdir())):
            peopled(pl.read_parquet(path.read_bytes()), hour).write_parquet(path)
        folder.mkdir(exist_ok=True)
        plain.rename(finished)
    return sorted(finished.iterdir())


def runs(*stages: str) -> Steps:
    return {stage: ["run", "--only", stage] for stage in stages}


def ten_days(folder: Path, n_posts: int) -> Steps:
    *files, following = write_input(folder, HOURS + 1, n_posts // HOURS)
    return {
        "ingest": ["ingest", *files],
        **runs(*stage_names()),
        "export": ["export", "--night", LAST_NIGHT],
        "report": ["report"],
        "maintain": ["maintain", "--now"],
        NEXT_HOUR[0]: ["ingest", following],
        NEXT_HOUR[1]: ["run"],
    }


def one_collection() -> Steps:
    return {"collect": ["collect", "everything"], "run": ["run"], "export": ["export", "--night", LAST_NIGHT]}


def one_hour(folder: Path, n_posts: int) -> Steps:
    return {"ingest": ["ingest", *write_input(folder, 1, n_posts)], **runs("topics", "stories", "events")}


def measure(folder: Path, title: str, steps: Steps) -> Figures:
    saved = folder / f"{title}.json"
    figures: Figures = json.loads(saved.read_text()) if saved.exists() else {}
    for name, arguments in steps.items():
        if name not in figures:
            before = cpu_seconds()
            done = groundswell(*arguments, "--lake", folder / "lake")
            figures[name] = {"wall": done.seconds, "cpu": cpu_seconds() - before, "gb": done.peak_gb}
            saved.write_text(json.dumps(figures))
    return figures


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def total(figures: Figures) -> dict[str, float]:
    steps = [step for name, step in figures.items() if name not in NEXT_HOUR]
    return {key: join(step[key] for step in steps) for key, join in (("wall", sum), ("cpu", sum), ("gb", max))}


def print_steps(title: str, figures: Figures, n_posts: int) -> None:
    rows = [(name, step, n_posts) for name, step in figures.items() if name not in NEXT_HOUR]
    rows.append(("**all**", total(figures), n_posts))
    rows += [(name, step, n_posts // HOURS) for name, step in figures.items() if name in NEXT_HOUR]
    print_table(
        f"{n_posts:,} simulated posts {title}",
        ["Step", "Wall seconds", "CPU seconds", "CPU µs a post", "Peak GB"],
        [
            [name, f"{step['wall']:,.1f}", f"{step['cpu']:,.1f}", f"{step['cpu'] / n * 1e6:,.1f}", f"{step['gb']:.2f}"]
            for name, step, n in rows
        ],
    )


def print_disk(lake: Path, n_posts: int) -> None:
    sizes = {
        str(part.relative_to(lake)): sum(path.stat().st_size for path in part.rglob("*") if path.is_file())
        for part in [*sorted(lake.glob("store/*")), *sorted(lake.glob("tables/*")), lake / "cache", lake]
    }
    sizes["**all**"] = sizes.pop(".")
    rows = [[name, f"{size / n_posts:,.0f}"] for name, size in sizes.items() if size >= n_posts]
    print_table(f"On disk after {n_posts:,} posts", ["Folder", "Bytes a post"], rows)


def start_up_seconds() -> float:
    """What the commands cost with next to no posts, once a first pass has compiled the loops."""
    folder = WORK / "scale-start"
    for _ in range(2):
        figures = measure(folder, "over ten days", ten_days(folder, FEW_POSTS))
        shutil.rmtree(folder)
    return total(figures)["cpu"]


def report(folder: Path, title: str, steps: Steps, n_posts: int) -> Figures:
    print_steps(title, figures := measure(folder, title, steps), n_posts)
    return figures


if __name__ == "__main__":
    require_shared()
    sizes = sorted(int(float(millions) * 1e6) for millions in sys.argv[1:] or (2, 20))
    least, most, start_up, costs = sizes[0], sizes[-1], start_up_seconds(), {}
    for size in sizes:
        work = WORK / f"scale-{size}"
        costs[size] = total(report(work, "over ten days", ten_days(work, size), size))["cpu"]
        print_disk(work / "lake", size)
        if size == least:
            report(work, "in one collection", one_collection(), size)
        shutil.rmtree(work)
    work = WORK / f"scale-hour-{least}"
    report(work, "in one hour", one_hour(work, least), least)
    shutil.rmtree(work)
    if most > least:
        whole, net = ((costs[most] - less) / (costs[least] - less) * least / most for less in (0, start_up))
        print(
            f"\nCPU time a post at {most:,} posts is {whole:.2f} times that at {least:,}, "
            f"or {net:.2f} times without the {start_up:.0f} seconds that {FEW_POSTS:,} posts take."
        )
