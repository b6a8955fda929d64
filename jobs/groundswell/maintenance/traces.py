"""Erases from what is not a table: checkpoints, remembered crawls, and the quotes in rejects and gate reports."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import zstandard

from groundswell.archives.spool import remembered
from groundswell.lake import Lake
from groundswell.lake.files import replacing
from groundswell.lake.posts import STAND_IN
from groundswell.lake.results import read_slice
from groundswell.lake.seal import seal_folder
from groundswell.maintenance.erased import Erased
from groundswell.maintenance.tally import Tally
from groundswell.query.tables import table_files

Object = dict[str, Any]
Redaction = Callable[[bytes, Erased], tuple[bytes, int]]
BLANK_POST = {"source": STAND_IN, "id": STAND_IN, "text": "", "links": [], "tags": []}


def redact_checkpoints(lake: Lake, erased: Erased, tally: Tally) -> None:
    kinds: list[tuple[str, Path, str, Redaction]] = [
        ("events", lake.folder("store", "event_checkpoints"), "*.v*", _events_without),
        ("stories", lake.folder("cache", "stories"), "*.npz", _stories_without),
    ]
    for stage, folder, pattern, without in kinds:
        with lake.lease(stage):
            for path in sorted([*folder.glob(pattern), *seal_folder(lake).glob(f"*.{stage}")]):
                content, n_posts = without(path.read_bytes(), erased)
                if tally.enter(lake, "redact", path, n_posts):
                    with replacing(path) as draft:
                        draft.write_bytes(content)


def redact_crawls(lake: Lake, erased: Erased, tally: Tally) -> None:
    with lake.lease("captured"):
        for path in remembered(lake):
            rows = read_slice(path)
            is_theirs = erased.their_pages(rows["url"]) | erased.their_pages(rows["location"])
            if tally.enter(lake, "redact", path, int(is_theirs.sum())):
                with replacing(path) as draft:
                    rows.filter(~is_theirs).write_parquet(draft)


def redact_diagnostics(lake: Lake, tally: Tally) -> None:
    """They quote broken rows, and nothing tells whose those are. So every quote goes, and the rest stays."""
    for path in table_files(lake, "rejects"):
        with suppress(FileNotFoundError):
            rows = read_slice(path)
            if tally.enter(lake, "redact", path, rows["detail"].count()):
                with replacing(path) as draft:
                    rows.with_columns(detail=pl.lit(None, pl.String)).write_parquet(draft)
    for path in sorted(lake.folder("gates").glob("*.json")):
        report = json.loads(path.read_bytes())
        if tally.enter(lake, "redact", path, int("validation" in report)):
            findings = [finding.partition(", such as\n")[0] for finding in report["findings"]]
            with replacing(path) as draft:
                draft.write_text(json.dumps({"table": report["table"], "findings": findings}, indent=1))


def _stories_without(content: bytes, erased: Erased) -> tuple[bytes, int]:
    """Its terms are hashes. Only the ids of first posts are in clear."""
    with np.load(io.BytesIO(content)) as stored:
        firsts = pl.read_ipc(stored["firsts"].tobytes())
        if not (is_erased := erased.posts(firsts["source"], firsts["id"])).any():
            return content, 0
        firsts = firsts.with_columns(id=pl.when(is_erased).then(pl.lit(STAND_IN)).otherwise("id"))
        packed = np.frombuffer(firsts.write_ipc(None, compression="lz4").getbuffer(), np.uint8)
        np.savez(rest := io.BytesIO(), **{**stored, "firsts": packed})
    return rest.getvalue(), int(is_erased.sum())


def _events_without(content: bytes, erased: Erased) -> tuple[bytes, int]:
    state = json.loads(zstandard.decompress(content))
    chains = list(_with_absorbed(state["chains"]))
    keys = [(post["source"], post["id"]) for chain in chains for each in _sightings(chain) for post in each["posts"]]
    posts = pl.DataFrame(keys, {"source": pl.String, "id": pl.String}, orient="row")
    if not (gone := set(posts.filter(erased.posts(posts["source"], posts["id"])).rows())):
        return content, 0
    for chain in chains:
        _take_from(chain, gone)
    return zstandard.compress(json.dumps(state).encode(), 1), len(gone)


def _take_from(chain: Object, gone: set[tuple[str, ...]]) -> None:
    """Drops the posts, and the tags that no other sampled post has. A chain needs at least one of each."""
    their_tags, other_tags = set[str](), set[str]()
    for sighting in _sightings(chain):
        for post in sighting["posts"]:
            (their_tags if (post["source"], post["id"]) in gone else other_tags).update(post["tags"])
        kept = [post for post in sighting["posts"] if (post["source"], post["id"]) not in gone]
        sighting["posts"] = kept or [BLANK_POST]
    only_theirs = their_tags - other_tags
    for part in (chain, *_sightings(chain)):
        profile = {tag: weight for tag, weight in part["profile"].items() if tag not in only_theirs}
        part["profile"] = profile or {STAND_IN: 1.0}
    for part in (*_sightings(chain), *chain["unpublished"]):
        if part["label"]:
            part["label"] = re.sub(r"\w+", lambda w: "…" if w[0].casefold() in only_theirs else w[0], part["label"])


def _with_absorbed(chains: list[Object]) -> Iterator[Object]:
    for chain in chains:
        yield chain
        yield from _with_absorbed(chain["absorbed"])


def _sightings(chain: Object) -> list[Object]:
    return [*chain["strongest"], *chain["latest"]]
