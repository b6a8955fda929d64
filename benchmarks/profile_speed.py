"""Top phrases beside the sumgram package's, and content diversity at scale beside scikit-learn.

`profile_speed.py 5000` runs the second at that many pages in place of 50,000.
"""

import json
import sys
import tarfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from groundswell.stages.profiles.method import terms
from groundswell.stages.profiles.method.diversity import cosine_diversity
from groundswell.stages.profiles.method.phrases import top_phrases
from groundswell.text.tags.stop_words import stop_words
from harness import SHARED, WORK, command, groundswell, median_seconds, print_table, require_shared

TOOLS_PYTHON = Path(__file__).parents[1] / ".venv-tools/bin/python"
# The regex tokenizer is its default, and needs no CoreNLP server.
SUMGRAM = """
import json, statistics, sys, time
from sumgram.sumgram import get_top_sumgrams
texts, times = json.load(open(sys.argv[1])), []
for _ in range(3):
    options = {"sentence_tokenizer": "regex", "no_rank_docs": sys.argv[2] == "lean"}
    began = time.perf_counter()
    found = get_top_sumgrams([{"text": text} for text in texts], 2, options)["top_sumgrams"]
    times.append(time.perf_counter() - began)
print(json.dumps([statistics.median(times), [(each["ngram"], each["term_freq"]) for each in found]]))
"""


def harvey_pages() -> list[str]:
    with tarfile.open(SHARED / "samples/ngrams/hurricane_harvey_447.tar.gz") as archive:
        files = (archive.extractfile(name) for name in sorted(archive.getnames()) if name.endswith(".txt"))
        return [file.read().decode() for file in files if file]


def terms_of(texts: pl.Series) -> terms.Terms:
    store = terms.TermStore()
    for batch in terms.in_batches(texts):
        store.add(terms.content_terms(terms.words_of(batch)))
    return next(store.take(np.array([0, len(texts)])))


def against_sumgram(texts: list[str]) -> None:
    (file := WORK / "harvey.json").write_text(json.dumps(texts))
    runs = (command(TOOLS_PYTHON, "-c", SUMGRAM, file, mode).stdout.splitlines()[-1] for mode in ("usual", "lean"))
    (usual, theirs), (lean, _) = map(json.loads, runs)
    seconds = median_seconds(lambda: top_phrases(terms_of(pl.Series(texts)), 10), warm=True)
    ours, fillers = top_phrases(terms_of(pl.Series(texts)), 10), {"a", *stop_words()}
    own, other = ({" ".join(w for w in phrase.split() if w not in fillers) for phrase, _ in x} for x in (ours, theirs))
    beside = [(f"{a} ({m})", f"{b} ({n})") for (a, m), (b, n) in zip(ours, theirs, strict=True)]
    print_table(f"Top phrases of {len(texts)} pages on Hurricane Harvey", ["Groundswell", "sumgram"], beside)
    times = [f"{their:.2f} s ({their / seconds:.1f}x)" for their in (usual, lean)]
    print_table(
        "Top phrases, from text in memory",
        ["Same phrases, stop words aside", "Groundswell", "sumgram", "sumgram, not ranking documents"],
        [[f"{len(own & other)} of 10", f"{seconds:.2f} s", *times]],
    )


def simulated(texts: list[str], n_pages: int) -> pl.DataFrame:
    """Each page is sentences drawn from two real ones, and a few names that are rare in the collection."""
    rng = np.random.default_rng(0)
    sources = [text.replace("\n", " ").split(". ")[:60] for text in texts if len(text) > 500]
    pages = []
    for first, second in rng.integers(len(sources), size=(n_pages, 2)):
        pool = sources[first] + sources[second]
        sentences = [pool[place] for place in rng.permutation(len(pool))[: len(pool) // 2 + 1]]
        rare = " and ".join(f"Name{number}" for number in rng.integers(10 * n_pages, size=10))
        pages.append(". ".join([*sentences, f"With {rare}."]))
    return pl.DataFrame({"url": [f"https://site{n % 900}.example/{n}" for n in range(n_pages)], "page_text": pages})


def by_scikit_learn(counts: object, n_pages: int) -> float:
    from sklearn.metrics import pairwise_distances_chunked

    blocks = pairwise_distances_chunked(counts, metric="cosine", working_memory=256)
    squares = sum(float(np.square(1 - block, dtype=np.float64).sum()) for block in blocks)
    return float(1 - np.sqrt((squares - n_pages) / (n_pages * (n_pages - 1))))


def at_scale(texts: list[str], largest: int) -> None:
    rows, few = [], terms_of(pl.Series(texts[:9])).counts()
    # Neither side is timed loading its code.
    cosine_diversity(few)
    by_scikit_learn(few, 9)
    for n_pages in (largest // 10, largest):
        pages, file = simulated(texts, n_pages), WORK / f"pages-{n_pages}.parquet"
        pages.write_parquet(file, row_group_size=5_000)
        whole = groundswell("profile", file, "--format", "jsonl")
        counts, began = terms_of(pages["page_text"]).counts(), time.perf_counter()
        ours, between = cosine_diversity(counts), time.perf_counter()
        theirs, ended = by_scikit_learn(counts, n_pages), time.perf_counter()
        if abs(json.loads(whole.stdout)["content_diversity"] - theirs) > 1e-4:
            raise SystemExit(f"The diversities differ: {ours} and {theirs}.")
        rows.append(
            [
                *(f"{n_pages:,}", f"{pages['page_text'].str.len_bytes().sum() / 1e6:.0f} MB"),
                *(f"{whole.seconds:.1f} s", f"{whole.peak_gb:.2f} GB"),
                *(f"{between - began:.1f} s", f"{ended - between:.1f} s"),
                f"{(ended - between) / (between - began):.1f}x",
            ]
        )
    header = ["Pages", "Text", "Whole `profile`", "Its peak", "Cosine diversity", "scikit-learn, in chunks", "Ratio"]
    print_table("Profiles of simulated pages", header, rows)


def main() -> None:
    require_shared()
    WORK.mkdir(exist_ok=True)
    texts = harvey_pages()
    against_sumgram(texts)
    at_scale(texts, int(sys.argv[1]) if sys.argv[1:] else 50_000)


if __name__ == "__main__":
    main()
