"""Seed ranking on labelled lists, by cross-validation over queries, and the thesis's combination study.

`--quick` leaves out the language model, which takes some minutes.
"""

import sys
from dataclasses import replace
from itertools import product
from urllib.parse import urlsplit

import numpy as np
import polars as pl

from groundswell.config import Settings
from groundswell.stages.seeds.link_lists import read_links
from groundswell.stages.seeds.method import Subject
from groundswell.stages.seeds.method.lists import Shard
from groundswell.stages.seeds.method.norm import norm
from groundswell.stages.seeds.method.ranking import add_evidence, add_faults, one_list
from groundswell.stages.seeds.method.reranking import rerank
from groundswell.stages.seeds.method.study import AS_RANKED, study
from groundswell.stages.seeds.method.topical import WEIGHTS, add_merit, add_score
from groundswell.stages.seeds.standalone import rank_links, subject_of
from harness import SHARED, print_table, require_shared

LISTS, JUDGED = SHARED / "data" / "seeds", SHARED / "data" / "links"
EPICENTRES = {"flint water crisis": "Flint, MI", "hurricane harvey": "Houston, TX", "2018 world cup": "Moscow, Russia"}
THESIS = "replies shares likes author_popularity domain_popularity retrievability reputation_broad reputation_narrow"
GRID = {
    "pairs": [0, 0.3],
    "feedback": [0.75, 1.25],
    "reference": [0.25, 0.5],
    "time": [0.15, 0.25],
}
MODEL_GRID = {"model": [0.02, 0.04, 0.08]}
SETTINGS = Settings()


class Case:
    """One query's links, with the evidence that no weight changes."""

    def __init__(self, query, links, relevant):
        self.relevant, self.lists = (
            set(relevant),
            one_list(read_links(links, SETTINGS, {}, lambda _: None), Subject(query)),
        )
        add_evidence(self.lists)
        add_faults(self.lists)

    def measures(self, seeds):
        """Precision at ten, average precision, and hosts in the top ten. A hash breaks ties."""
        urls = seeds.sort(-pl.col("score").round(9), pl.col("url").hash())["posted_url"]
        hits = urls.is_in(self.relevant).to_numpy()
        precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
        hosts = {(urlsplit(url).hostname or "").removeprefix("www.") for url in urls[:10]}
        return hits[:10].sum() / 10, precisions[hits].sum() / len(self.relevant), len(hosts)

    def by(self, score):
        return self.measures(self.lists.collect(Shard.read).with_columns(score=score))

    def by_topical(self, **changes):
        weights = replace(WEIGHTS, **changes)
        add_merit(self.lists, weights)
        if "model" in changes:
            rerank(self.lists, SETTINGS.seeds.embedding_model, weights)
        add_score(self.lists, weights)
        return self.by(pl.col("score"))


def labelled(case):
    return pl.read_csv(LISTS / f"{case}.csv").join(pl.read_csv(LISTS / f"{case}.truth.csv"), on="url")


def judged_cases():
    truth = pl.read_csv(JUDGED / "truth.csv.gz", columns=["topic", "url", "relevant"]).filter(relevant=1)
    for (topic, query), rows in pl.read_parquet(JUDGED / "links.parquet").group_by("topic", "query"):
        yield Case(query, rows.drop("topic", "query"), truth.filter(topic=topic)["url"])


def cross_validated(cases, grid):
    """Each case's measures under the weights that have the best mean average precision on all the other cases."""
    choices = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    measures = np.array([[case.by_topical(**choice) for choice in choices] for case in cases])
    best = (measures[:, :, 1].sum(axis=0) - measures[:, :, 1]).argmax(axis=1)
    return measures[np.arange(len(cases)), best]


def print_rankers(listed):
    judged = list(judged_cases())
    cases = judged + [Case(query, LISTS / f"{n}.csv", labelled(n).filter(relevant=1)["url"]) for n, query in listed]
    rankers = {
        "Random": [case.by(pl.lit(0.0)) for case in cases],
        "`norm`, without relevance": [case.by(norm(dict.fromkeys([*THESIS.split(), "scarcity"], 1))) for case in cases],
        "Share of the query": [case.by(pl.col("match")) for case in cases],
        "Default without feedback": [case.by_topical(feedback=0, time=0) for case in cases],
        "Default": [case.by_topical() for case in cases],
        "Default, cross-validated": cross_validated(cases, GRID),
    }
    if "--quick" not in sys.argv:
        rankers["With the model"] = [case.by_topical(model=WEIGHTS.model) for case in cases]
        rankers["With the model, cross-validated"] = cross_validated(cases, MODEL_GRID)
    parts = {f"{len(judged)} queries judged by people": slice(len(judged)), "Six lists": slice(len(judged), None)}
    for title, part in parts.items():
        rows = ([name, *(f"{x:.3f}" for x in np.mean(own[part], axis=0))] for name, own in rankers.items())
        print_table(title, ["Ranker", "`p10`", "`map`", "`hosts`"], rows)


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
    listed = pl.read_csv(LISTS / "queries.csv").rows()
    print_rankers(listed)
    print_study(listed)
