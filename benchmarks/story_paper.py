"""Repeats the comparisons of Luo, Tang and Yu (SIGMOD 2007). Their TDT5 corpus is not public, so detection is judged
on simulated articles, and the reading queue on Reuters with the detector's own citations. `--quick` is smaller.
"""

import random
import time

import numpy as np

from groundswell.compiling import compiled
from groundswell.stages.stories.method.detector import Detector
from groundswell.stages.stories.method.reading_queue import OUTSIDE, ReadingQueue, enqueue
from groundswell.stages.stories.method.saved import STORY
from harness import print_table, require_shared
from story_cases import IS_QUICK, case, documents_of, measures, settings_of, simulated_articles

ARTICLES = 10_000 if IS_QUICK else 40_000
LOADS = (1.2, 1.7, 2.5)
MEMORY_SHARES = (0.02, 0.07, 0.25, 0.5)
QUEUES = ((100, 0.5), (1_000, 0.1), (1_000, 0.5), (1_000, 0.9))


def timed(work, *arguments):
    """In processor time, so that other work on the machine does not count as overload."""
    began = time.thread_time()
    return work(*arguments), time.thread_time() - began


def cost(articles, verdicts):
    return f"{measures(articles, np.zeros(ARTICLES), verdicts['story'])['cost']:.3f}"


def seconds_on_reuters(method):
    settings = settings_of(method=method)
    documents = documents_of(case("reuters"), settings)
    Detector(settings).detect(documents.part(0, 10))
    return timed(Detector(settings).detect, documents)[1]


def efficiency():
    indexed, exhaustive = map(seconds_on_reuters, ("okapi", "exhaustive"))
    row = (f"{indexed:.2f} s", f"{exhaustive:.2f} s", f"{exhaustive / indexed:.0f}x")
    print_table("Comparing the Reuters articles", ["`okapi`", "Exhaustive", "Speed-up"], [row])


def overload(articles, documents, method):
    # A budget that is never short, so that the full speed includes the cost of watching the clock.
    unhurried, seconds = timed(Detector(settings_of(method=method)).detect, documents, np.ones(ARTICLES))
    rows = [("Ample time", *[f"{cost(articles, unhurried)} at {ARTICLES / seconds:,.0f}/s"] * len(LOADS))]
    for policy in ("age", "threshold", "terms", "all", "drop"):
        cells = []
        for load in LOADS:
            detector = Detector(settings_of(method=method, overload=policy))
            detector.pace.clock = time.thread_time
            verdicts, taken = timed(detector.detect, documents, np.full(ARTICLES, seconds / ARTICLES / load))
            cells.append(
                f"{cost(articles, verdicts)} at {ARTICLES / taken:,.0f}/s, {verdicts['is_dropped'].mean():.0%} dropped"
            )
        rows.append((f"`{policy}`", *cells))
    print_table(f"`{method}` short of time: cost and speed", ["Policy", *(f"Load {load:.0%}" for load in LOADS)], rows)
    return int((unhurried["story"] == unhurried["number"]).sum())


def eviction(articles, documents, method, n_stories):
    rows = []
    for policy in ("least_recently_cited", "oldest", "random"):
        budgets = (int(share * n_stories) for share in MEMORY_SHARES)
        chosen = (settings_of(method=method, eviction=policy, max_saved=budget, queue_size=10) for budget in budgets)
        rows.append((f"`{policy}`", *(cost(articles, Detector(each).detect(documents)) for each in chosen)))
    header = ["Policy", *(f"{share:.0%} of stories fit" for share in MEMORY_SHARES)]
    print_table(f"`{method}` short of memory: cost", header, rows)


@compiled
def enqueue_from_python(queue, stories, slot):
    return enqueue(queue, stories, slot)


def read_stories(story_of_post, policy, size, reading_rate):
    """The stories read by someone who takes the oldest in the queue, `reading_rate` times for each first story."""
    rng, stories, read = random.Random(0), np.zeros(story_of_post.max() + 1, STORY), []
    stories["number"] = np.arange(len(stories))
    queue, waiting = ReadingQueue.of(stories, size, 0.9), []
    for story in story_of_post.tolist():
        stories["n_citations"][story] += 1
        if stories["n_citations"][story] > 1:
            continue
        if policy == "two parts":
            enqueue_from_python(queue, stories, story)
            waiting = np.flatnonzero(stories["queue_part"]).tolist()
        else:
            waiting.append(story)
            if len(waiting) > size:
                waiting.pop(0 if policy == "oldest" else rng.randrange(len(waiting)))
        if len(read) < int((story + 1) * reading_rate):
            read.append(waiting.pop(0))
            stories["queue_part"][read[-1]] = OUTSIDE
            queue = ReadingQueue.of(stories, size, 0.9)
    return stories["n_citations"][read] - 1


def reading_queue():
    story = Detector(settings_of()).detect(documents_of(case("reuters"), settings_of()))["story"]
    story = np.unique(story[story >= 0], return_inverse=True)[1]
    rows = []
    for policy in ("two parts", "random", "oldest"):
        citations = (read_stories(story, policy, size, rate) for size, rate in QUEUES)
        rows.append((policy, *(f"{each.mean():.2f} ({np.log1p(each).mean():.2f})" for each in citations)))
    header = ["Dropping", *(f"Queue of {size:,}, {rate:.0%} read" for size, rate in QUEUES)]
    print_table("Mean final citations of the stories read, and the mean of ln(1 + citations)", header, rows)


if __name__ == "__main__":
    require_shared()
    efficiency()
    articles = simulated_articles(ARTICLES)
    for method in ("okapi", "centroid"):
        documents = documents_of(articles, settings_of(method=method))
        eviction(articles, documents, method, overload(articles, documents, method))
    reading_queue()
