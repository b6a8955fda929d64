"""Seed ranking on the labelled lists: the default ranker, leave-one-out, and the thesis's combination study."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from groundswell.config import Settings
from groundswell.stages.seeds.link_lists import read_links
from groundswell.stages.seeds.method import Subject, rank_candidates
from groundswell.stages.seeds.method.study import AS_RANKED, study
from groundswell.stages.seeds.method.topical import WEIGHTS
from groundswell.stages.seeds.standalone import rank_links, subject_of
from harness import SHARED, WORK, groundswell, print_table, require_shared, shared_script

LISTS = SHARED / "data" / "seeds"
EPICENTRES = {"flint water crisis": "Flint, MI", "hurricane harvey": "Houston, TX", "2018 world cup": "Moscow, Russia"}
THESIS = "replies,shares,likes,author_popularity,domain_popularity,retrievability,reputation_broad,reputation_narrow"
GRID = {
    "own_words": [0.5, 1, 2],
    "likeness": [0.5, 1, 2],
    "quality": [0.3, 0.5, 0.7],
    "author": [1, 3],
    "diversity": [0.5],
}


def scored(case, query, *options, file=None):
    output = WORK / "seeds.jsonl"
    ranked = groundswell("rank", file or LISTS / f"{case}.csv", "--query", query, "--format", "jsonl", *options)
    output.write_text(ranked.stdout)
    return json.loads(shared_script("score.py", "seeds", output, LISTS / f"{case}.truth.csv").stdout)


def labelled(case):
    return pl.read_csv(LISTS / f"{case}.csv").join(pl.read_csv(LISTS / f"{case}.truth.csv"), on="url")


def left_out_precisions(cases):
    """For each list, the precision of the weights that do best on the five others. Ties are averaged."""
    settings, grid = Settings(), [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]
    precisions = []
    for case, query in cases:
        links = read_links(labelled(case), settings, {}, print)
        relevant = set(links.filter("relevant")["url"])
        rankings = (rank_candidates(links, Subject(query), settings.seeds, replace(WEIGHTS, **each)) for each in grid)
        precisions.append([len(relevant.intersection(seeds["url"][:10])) for seeds in rankings])
    hits = np.array(precisions)
    others = hits.sum(axis=0) - hits
    return [own[rest == rest.max()].mean() / 10 for own, rest in zip(hits, others, strict=True)]


def print_rankers(cases):
    rows, bare = [], WORK / "bare.txt"
    for (case, query), left_out in zip(cases, left_out_precisions(cases), strict=True):
        bare.write_text("\n".join(labelled(case)["url"]))
        default, urls_only = scored(case, query), scored(case, query, file=bare)
        norm = scored(case, query, "--set", f"seeds.proxies={THESIS},scarcity")
        rows.append(
            [case, default["random"], norm["p10"], urls_only["p10"], left_out, default["p10"], default["hosts"]]
        )
    rows.append(["mean", *np.mean([row[1:] for row in rows], axis=0)])
    header = [
        "List",
        "Random",
        "`norm`",
        "Default, URLs only",
        "Default, weights fitted on the others",
        "Default",
        "Hosts",
    ]
    print_table(
        "Relevant share of the top ten seeds", header, ([row[0], *(f"{x:.2f}" for x in row[1:])] for row in rows)
    )


def print_study(cases):
    """The reference seeds of each list are its relevant links."""
    studies = []
    for case, query in cases:
        seeds = rank_links(labelled(case), subject_of(query, near=EPICENTRES.get(query)))
        studies.append(study(seeds, seeds.filter("relevant")["url"]))
    means = pl.concat(studies).group_by("proxies").agg(pl.all().mean(), n_lists=pl.len()).filter(n_lists=len(cases))
    means = means.sort("precision", "proxies", descending=[True, False])
    choices = means.filter(pl.col("proxies") != AS_RANKED)
    groups = {
        "default ranker": means.filter(proxies=AS_RANKED),
        "best": choices.head(5),
        "best without relevance": choices.filter(~pl.col("proxies").str.contains("relevance")).head(3),
        "median": choices[choices.height // 2],
        "worst": choices.tail(1),
    }
    measures = ["precision", "diversity", "overlap", "novelty"]
    print_table(
        f"{choices.height:,} choices of up to three proxies: means over the lists' top tens",
        ["", "Proxies", *map(str.capitalize, measures)],
        (
            [name, row["proxies"], *(f"{row[measure]:.2f}" for measure in measures)]
            for name, rows in groups.items()
            for row in rows.to_dicts()
        ),
    )


if __name__ == "__main__":
    require_shared()
    WORK.mkdir(exist_ok=True)
    listed = pl.read_csv(LISTS / "queries.csv").rows()
    print_rankers(listed)
    print_study(listed)
