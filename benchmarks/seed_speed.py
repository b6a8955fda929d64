"""The seeds stage on one million simulated candidates in 100 collections, against the same norm in plain pandas.

`large LINKS [ENGINE]` ranks one simulated collection of that size, with its members and voices. It prints a hash of the
rows, by which engines are compared. With `compute` after the engine, the gate is left out.
"""

import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from harness import WORK, command, print_table

DAY = datetime(2024, 5, 1, tzinfo=UTC)
QUERY, EPICENTRE = "river flood", (51.5, -0.1)
TOWNS = ["London", "Paris, France", "Flint, MI", "Houston, TX", "Lagos", "Mumbai", "Sydney", "São Paulo", "the moon"]
PART = 100_000
SYLLABLES = [one + other for one in "bdfgklmnprstvz" for other in "aeiou"]


def simulated_lake(n_collections, size, n_parts=1):
    """Words, hosts and locations follow Zipf's law, and counts have long tails. A list has `n_parts` of this `size`."""
    import polars as pl

    from groundswell.config import load_settings
    from groundswell.lake import Lake
    from groundswell.lake.contracts import contract
    from groundswell.lake.results import write_slice
    from groundswell.runtime.spilling import scan_spilled, spill

    root = WORK / f"candidates-{n_collections}-{size}-{n_parts}"
    if (root / "complete").exists():
        return root
    lake, rng = Lake.open(load_settings(overrides={"lake.path": root}), create=True), np.random.default_rng(0)
    words = pl.Series([*QUERY.split(), *map("".join, rng.choice(SYLLABLES, (50_000, 3)))])
    places = pl.Series([*TOWNS, *words.tail(20_000)])

    def drawn(choices):
        return choices.gather((len(choices) ** rng.random(size)).astype(int) - 1)

    def phrase(n_words, separator=" "):
        return pl.select(pl.concat_str([drawn(words) for _ in range(n_words)], separator=separator)).to_series()

    def candidates(part):
        numbers, site = pl.int_range(size, eager=True).cast(pl.String), f"{part:04}" if n_parts > 1 else ""
        rows = pl.DataFrame(
            {
                "url": f"https://www.{site}" + drawn(words.head(5_000)) + ".com/" + numbers + "/" + phrase(5, "-"),
                "title": phrase(8),
                "text": phrase(20),
                "created_at": DAY + pl.Series(rng.integers(86_400, size=size) * 10**6, dtype=pl.Duration("us")),
                "author_location": drawn(places),
                "domain_location": drawn(places.head(500)),
                **{column: rng.lognormal(3, 2.5, size).astype(int) for column in [*counted, "domain_following"]},
                **{name: rng.integers(50, size=size) for name in ("n_domain_matches", "n_citing_articles")},
                "n_domain_references": rng.integers(50, size=size),
                "search_rank": rng.integers(1, 200, size),
            }
        ).with_columns(n_domain_pages=90, n_wikipedia_articles=57, n_references=550)
        posted = {"post_ids": pl.concat_list(posts(part)["id"]), "post_sources": ["made-up"]} if n_parts > 1 else {}
        return rows.with_columns(**posted).sort("url")

    def posts(part):
        """Each link has one post, and each post an author of its own."""
        numbers = pl.int_range(part * size, (part + 1) * size, eager=True)
        ids = numbers.cast(pl.String)
        return pl.DataFrame({"id": ids, "author": "user" + ids, "rank": numbers + 1, "source": "made-up"})

    def save(table, name, parts):
        named = (contract(table).conform(rows.with_columns(collection=pl.lit(name), date=DAY)) for rows in parts)
        files = [spill(rows, root / "parts") for rows in named]
        write_slice(scan_spilled(*files), path := lake.folder("tables", table) / f"date={DAY.date()}/{name}.parquet")
        shutil.rmtree(root / "parts")
        return path

    counted = ["replies", "shares", "likes", "author_followers", "author_following", "domain_followers"]
    subjects = []
    for name in (f"event-{number:03}" for number in range(n_collections)):
        path = save("candidates", name, map(candidates, range(n_parts)))
        for table in ("collection_posts", "voices") if n_parts > 1 else ():
            save(table, name, map(posts, range(n_parts)))
        subjects.append((name, QUERY, DAY, *EPICENTRE, " ".join(pl.read_parquet(path, n_rows=200)["text"])))
    names = ["collection", "query", "start", "latitude", "longitude", "reference_text"]
    collections = contract("collections").conform(pl.DataFrame(subjects, names, orient="row"))
    write_slice(collections, lake.folder("tables", "collections") / "collections.parquet")
    (root / "complete").touch()
    return root


def stage(root, method, steps, engine="local"):
    from groundswell.config import load_settings
    from groundswell.lake.streams import Stream
    from groundswell.runtime.engines import open_engine
    from groundswell.stages.registry import stage
    from groundswell.times import ALL_TIME

    settings = load_settings(overrides={"lake.path": root, "seeds.method": method})
    seeds, stream, engine = stage("seeds"), Stream.open(settings), open_engine(engine, settings)
    if steps == "all":
        print(seeds.advance(stream, ALL_TIME, engine))
        return
    seeds.prepare(stream)
    with stream.lake.staging(is_local=engine.is_local) as folder:
        seeds.compute(seeds.plan_to_run(stream, ALL_TIME), engine, folder)


def plain_pandas(root):
    """All 14 proxies, the norm and the ranks. It borrows our gazetteer, and has no reasons and no gate."""
    import pandas as pd
    import polars as pl
    from sklearn.feature_extraction.text import TfidfVectorizer

    from groundswell.text.places import geocode
    from groundswell.text.urls.domains import registered_domain

    tables = Path(root) / "tables"
    links = pd.concat(map(pd.read_parquet, sorted(tables.glob("candidates/*/*/*.parquet"))), ignore_index=True)
    subjects = pd.read_parquet(next(tables.glob("collections/*/*.parquet"))).set_index("collection")
    hosts = links.url.str.extract(r"//([^/:]+)")[0]
    links["domain"] = hosts.map({host: registered_domain(host) for host in hosts.unique()})
    named = pd.concat([links.author_location, links.domain_location]).dropna().unique()
    places = geocode(pl.Series(list(named))).to_pandas().set_index(named)

    def scaled(values):
        groups = values.groupby(links.collection)
        return (values - groups.transform("min")) / (groups.transform("max") - groups.transform("min"))

    def nearness(locations):
        north, east = (np.radians(locations.map(places[axis])) for axis in ("latitude", "longitude"))
        to_north, to_east = (np.radians(links.collection.map(subjects[axis])) for axis in ("latitude", "longitude"))
        across = np.cos(north) * np.cos(to_north) * np.sin((east - to_east) / 2) ** 2
        return 1 - scaled(np.arcsin(np.sqrt(np.sin((north - to_north) / 2) ** 2 + across)))

    def relevance(group):
        texts = [subjects.reference_text[group.name], *(group.url + " " + group.title + " " + group.text)]
        vectors = TfidfVectorizer(stop_words="english", use_idf=False).fit_transform(texts)
        return pd.Series((vectors[1:] @ vectors[0].T).toarray()[:, 0], group.index)

    by_collection = links.groupby("collection")
    matrix = pd.DataFrame(
        {
            **{name: scaled(links[name]) for name in ("replies", "shares", "likes")},
            "author_popularity": scaled(links.author_followers - links.author_following),
            "domain_popularity": scaled(links.domain_followers - links.domain_following),
            "author_nearness": nearness(links.author_location),
            "domain_nearness": nearness(links.domain_location),
            "earliness": 1 - scaled((links.created_at - links.collection.map(subjects.start)).dt.total_seconds().abs()),
            "expertise": links.n_domain_matches / links.n_domain_pages,
            "retrievability": 1 / links.search_rank,
            "relevance": by_collection[["url", "title", "text"]].apply(relevance).droplevel(0),
            "reputation_broad": links.n_citing_articles / links.n_wikipedia_articles,
            "reputation_narrow": links.n_domain_references / links.n_references,
            "scarcity": 1
            - links.groupby(["collection", "domain"]).url.transform("size") / by_collection.url.transform("size"),
        }
    )
    seeds = links[["collection", "url", "domain", "title"]].join(matrix.add_prefix("qp_"))
    seeds["score"] = np.sqrt((matrix.fillna(0) ** 2).mean(axis=1))
    seeds = seeds.sort_values(["collection", "score"], ascending=[True, False])
    seeds["rank"] = seeds.groupby("collection").cumcount() + 1
    seeds.to_parquet(Path(root) / "pandas.parquet")


def cold(root, *arguments):
    for folder in ("tables/seeds", "ledger", "streams"):
        shutil.rmtree(root / folder, ignore_errors=True)
    return command(sys.executable, __file__, arguments[0], root, *arguments[1:])


def large(n_links, engine="local", steps="all"):
    import polars as pl

    root = Path(command(sys.executable, __file__, "lake", 1, PART, -(-int(n_links) // PART)).stdout.strip())
    run = cold(root, "stage", "topical", steps, engine)
    print(f"{run.stdout.strip()} {run.seconds:.0f} seconds, {run.peak_gb:.2f} GB in the command's own process.")
    for path in root.glob("tables/seeds/*/*/*.parquet"):
        rows = pl.scan_parquet(path).with_columns(pl.col(pl.List(pl.String)).list.join("|"))
        print(
            "Hash of the rows:",
            rows.select(pl.struct(pl.all()).hash().bitwise_xor()).collect(engine="streaming").item(),
        )


def main():
    # Generated in a process of its own, whose memory the measured ones would otherwise start with.
    million, tenth = (Path(command(sys.executable, __file__, "lake", n, 10_000).stdout.strip()) for n in (100, 10))
    baseline = cold(million, "pandas")
    runs = {
        "plain pandas, `norm`": baseline,
        "`norm`, no gate": cold(million, "stage", "norm", "compute"),
        "default ranker, no gate": cold(million, "stage", "topical", "compute"),
        "default ranker, every row gated": cold(million, "stage", "topical", "all"),
        "the same, 10 collections": cold(tenth, "stage", "topical", "all"),
    }
    print_table(
        "One million simulated candidates in 100 collections, from a cold start to written files",
        ["Ranker", "Seconds", "Peak GB", "Speed against pandas"],
        (
            [
                name,
                f"{run.seconds:.1f}",
                f"{run.peak_gb:.2f}",
                "" if "10" in name else f"{baseline.seconds / run.seconds:.1f}x",
            ]
            for name, run in runs.items()
        ),
    )


if __name__ == "__main__":
    jobs = {
        "lake": lambda *sizes: print(simulated_lake(*map(int, sizes))),
        "stage": stage,
        "pandas": plain_pandas,
        "large": large,
    }
    jobs[sys.argv[1]](*sys.argv[2:]) if sys.argv[1:] else main()
