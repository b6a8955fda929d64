"""Builds an entity index from simulated dumps and tags real posts with it, beside pyahocorasick.

    python benchmarks/entity_index.py [TITLES]

Titles are drawn from the posts' own words and from invented ones, so that posts match many of them.
Two in five are redirects. pyahocorasick gets the titles ready parsed, and only has to list its longest matches.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from harness import SHARED, WORK, command, groundswell, print_table, require_shared

ROWS_PER_INSERT = 5_000


def posts() -> pl.Series:
    return pl.read_parquet(SHARED / "data/onsets/a.parquet")["text"]


def invent(n_titles: int) -> pl.Series:
    rng = np.random.default_rng(0)
    counts = posts().str.extract_all(r"\b[A-Za-z]{2,}\b").explode().drop_nulls().str.to_titlecase().value_counts()
    real = counts.sort("count", "text", descending=True)["text"]
    syllables = pl.Series([first + second for first in "bcdfghklmnprstvz" for second in "aeiou"])
    invented = pl.select(pl.concat_str(syllables.gather(rng.integers(0, 80, n_titles // 4)) for _ in range(4)))
    words = pl.concat([real, invented.to_series().str.to_titlecase()])
    size = n_titles * 3 // 2
    length = rng.choice([1, 2, 3, 4, 5], size, p=[0.1, 0.45, 0.25, 0.12, 0.08])
    # Log-uniform ranks follow Zipf's law.
    ranks = (np.exp(rng.uniform(np.log(10), np.log(len(words) + 10), (5, size))) - 10).astype(np.int64)
    parts = [pl.when(pl.Series(length > place)).then(words.gather(ranks[place])) for place in range(5)]
    titles = pl.select(title=pl.concat_str(parts, separator="_", ignore_nulls=True))["title"]
    return titles.unique(maintain_order=True).gather(np.arange(n_titles))


def write_dump(path: Path, table: str, rows: pl.DataFrame) -> None:
    columns = ",\n".join(f"  `{name}` varbinary(255)" for name in rows.columns)
    with pa.output_stream(path) as file:
        file.write(f"CREATE TABLE `{table}` (\n{columns}\n);\n".encode())
        for part in rows.iter_slices(ROWS_PER_INSERT):
            values = part.write_csv(include_header=False, quote_char="'", quote_style="non_numeric").splitlines()
            file.write(f"INSERT INTO `{table}` VALUES ({'),('.join(values)});\n".encode())


def dumps(n_titles: int) -> Path:
    folder = WORK / f"wiki-{n_titles}"
    if not (folder / "titles.parquet").exists():
        folder.mkdir(parents=True, exist_ok=True)
        titles, id = invent(n_titles).to_frame(), pl.int_range(pl.len())
        pages = titles.select(
            page_id=id,
            page_namespace=0,
            page_title="title",
            page_is_redirect=(id % 5 > 2).cast(int),
            page_random=id / pl.len(),
            page_touched=pl.lit("20260101000000"),
            page_content_model=pl.lit("wikitext"),
        )
        redirects = pages.select(
            rd_from=id, rd_namespace=0, rd_title=pl.col("page_title").shift(2), rd_interwiki=pl.lit("")
        )
        write_dump(folder / "page.sql.gz", "page", pages)
        write_dump(folder / "redirect.sql.gz", "redirect", redirects.filter(id % 5 > 2))
        titles.write_parquet(folder / "titles.parquet")
    return folder


def with_index(folder: Path) -> Callable[[pl.Series], object]:
    from groundswell.config.tags import TagSettings
    from groundswell.text.tags import tag_posts
    from groundswell.text.tags.entity_index import open_index

    settings = TagSettings(kinds=("entity",), entity_index=str(folder / "wiki.index"))
    open_index(settings.entity_index)
    blank = pl.lit(None, pl.String)
    return lambda texts: tag_posts(texts.to_frame().with_columns(title=blank, language=blank).to_arrow(), settings)


def with_automaton(folder: Path) -> Callable[[pl.Series], object]:
    import ahocorasick

    automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
    titles = pl.read_parquet(folder / "titles.parquet")["title"].str.to_lowercase().str.replace_all("_", " ")
    for number, title in enumerate(titles):
        automaton.add_word(f" {title} ", number)
    automaton.make_automaton()

    def tag(texts: pl.Series) -> object:
        spaced = " " + texts.str.to_lowercase().str.replace_all(r"\W+", " ") + " "
        return [{number for _, number in automaton.iter_long(text)} for text in spaced]

    return tag


def measure(side: str, folder: Path) -> None:
    """Runs in a process of its own, so that its memory is its own."""
    texts, began = posts(), time.perf_counter()
    tag = {"index": with_index, "automaton": with_automaton}[side](folder)
    ready, seconds = time.perf_counter() - began, []
    for _ in range(3):
        began = time.process_time()
        tag(texts)
        seconds.append(time.process_time() - began)
    print(json.dumps([ready, len(texts) / min(seconds)]))


def main(n_titles: int) -> None:
    require_shared()
    # A child's peak memory starts from its parent's, so the parent stays small.
    command(sys.executable, __file__, "dumps", n_titles)
    folder = dumps(n_titles)
    built = groundswell("entities", *folder.glob("*.sql.gz"), "--output", folder / "wiki.index")
    size = (folder / "wiki.index").stat().st_size
    print_table(
        f"Building from SQL dumps of {n_titles:,} simulated titles",
        ["Seconds", "Peak memory, GB", "Index, MB"],
        [[f"{built.seconds:.0f}", f"{built.peak_gb:.1f}", f"{size / 1e6:.0f}"]],
    )
    rows = []
    for name, side in {"Groundswell": "index", "pyahocorasick": "automaton"}.items():
        finished = command(sys.executable, __file__, side, folder)
        ready, rate = json.loads(finished.stdout)
        rows.append([name, f"{ready:.1f}", f"{finished.peak_gb:.1f}", f"{rate:,.0f}"])
    print_table("Tagging", ["Tagger", "Seconds until ready", "Peak memory, GB", "Posts a CPU second"], rows)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["dumps", count]:
            dumps(int(count))
        case [side, folder]:
            measure(side, Path(folder))
        case arguments:
            main(int(arguments[0]) if arguments else 7_000_000)
