"""Times the stories stage beside the cosine baseline, on Reuters and on simulated articles within one month.

The stage is timed in a warm process on ingested posts: reading, detection, the gate, the tables and the checkpoint.
The baseline reports its own time, without start-up. `--quick` uses a tenth of the articles.
"""

import json
import shutil
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from groundswell.config import load_settings
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import LocalEngine
from groundswell.stages.registry import stage
from groundswell.stages.stories.method.detector import Detector
from groundswell.times import ALL_TIME
from harness import baseline_seconds, command, groundswell, load, print_table, require_shared
from story_cases import IS_QUICK, STORIES, simulated_file

ARTICLES = 30_000 if IS_QUICK else 300_000
# The baseline compares every pair, so it is timed on two parts, and the whole is extrapolated.
BASELINE_PARTS = (ARTICLES // 12, ARTICLES // 6)


def stage_seconds(lake):
    for folder in ("tables", "ledger", "cache"):
        shutil.rmtree(Path(lake, folder), ignore_errors=True)
    began = time.perf_counter()
    stage("stories").advance(Stream.open(load_settings(overrides={"lake.path": lake})), ALL_TIME, LocalEngine())
    return time.perf_counter() - began


def report_from_child(warm_up_lake, lake, repeats):
    """In a process of its own, so that the peak memory is the stage's."""
    stage_seconds(warm_up_lake)
    waves, detect = [], Detector.detect

    def timed(self, documents, *rest):
        began = time.thread_time()
        verdicts = detect(self, documents, *rest)
        waves.append((self.n_posts, len(self.saved.live_slots()), (time.thread_time() - began) / len(verdicts)))
        return verdicts

    Detector.detect = timed
    seconds = sorted(stage_seconds(lake) for _ in range(int(repeats)))
    print(json.dumps({"seconds": seconds[len(seconds) // 2], "waves": waves}))


def measure(folder, file, repeats):
    groundswell("ingest", file, "--lake", lake := folder / f"{file.name}.lake")
    child = command(sys.executable, __file__, "--child", folder / "warm", lake, repeats)
    return json.loads(child.stdout) | {"gb": child.peak_gb}


def extrapolated_baseline(folder, file):
    """Fits a n + b n^2. That leaves out its slowing as the matrices outgrow the caches, which favours it."""
    each = []
    for size in BASELINE_PARTS:
        with file.open() as lines:
            (folder / "part.jsonl").write_text("".join(islice(lines, size)))
        each.append(baseline_seconds("cosine", folder / "part.jsonl") / size)
    small, large = BASELINE_PARTS
    return ARTICLES * (each[1] + (each[1] - each[0]) * (ARTICLES - large) / (large - small))


def main(folder):
    def row(title, ours, baseline, note=""):
        compared = [f"{baseline:.1f} s{note}", f"{baseline / ours['seconds']:.1f}x"] if baseline else ["", ""]
        return title, f"{ours['seconds']:.2f} s", f"{ours['gb']:.2f} GB", *compared

    groundswell("ingest", STORIES / "news.jsonl.gz", "--lake", folder / "warm")
    reuters, articles = STORIES / "reuters.jsonl.gz", simulated_file(ARTICLES)
    baseline = sorted(baseline_seconds("cosine", reuters) for _ in range(3))[1]
    rows = [row("Reuters, 19,040 articles", measure(folder, reuters, 5), baseline)]
    simulated = measure(folder, articles, 1)
    note = ", extrapolated from the first {:,} and {:,}".format(*BASELINE_PARTS)
    rows.append(row(f"{ARTICLES:,} simulated articles", simulated, extrapolated_baseline(folder, articles), note))
    if not IS_QUICK:
        rows.append(row("1,080,000 simulated short posts", measure(folder, load("text", 12, 90_000), 1), None))
    print_table("The stories stage, warm", ["Input", "Time", "Peak memory", "Cosine baseline", "Speed-up"], rows)
    waves = [(f"{done:,}", f"{saved:,}", f"{seconds * 1e6:.1f}") for done, saved, seconds in simulated["waves"]]
    print_table(
        "Detection as the simulated month goes on", ["Articles", "Saved stories", "Processor µs an article"], waves
    )


if __name__ == "__main__":
    if "--child" in sys.argv:
        report_from_child(*sys.argv[2:])
    else:
        require_shared()
        with TemporaryDirectory() as scratch:
            main(Path(scratch))
