"""Arrow files that one task leaves for the next."""

from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.lake.s3.path import S3Path
from groundswell.stages.topics.method.counting import Incidence, TaggedPosts, binary_matrix


def save(rows: pl.DataFrame, path: Path) -> None:
    """By a rename, since Spark may run two attempts of a task at once. Scratch files need not outlive a power cut."""
    if isinstance(path, S3Path):  # A put is whole or nothing already.
        rows.write_ipc(path, compression="lz4")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}")
    rows.write_ipc(draft)
    draft.replace(path)


def save_tagged(tagged: TaggedPosts, folder: Path) -> None:
    save(tagged.vocabulary.to_frame("tag"), folder / "vocabulary")
    _save_matrix(tagged.posts, tagged.matrix, folder)


def load_tagged(folder: Path) -> TaggedPosts:
    vocabulary = pl.read_ipc(folder / "vocabulary").to_series()
    posts, matrix = _load_matrix(folder, len(vocabulary))
    return TaggedPosts(vocabulary, matrix, posts)


def save_incidence(incidence: Incidence, posts: pl.DataFrame, folder: Path) -> None:
    save(posts, folder / "posts")
    _save_matrix(incidence.tags, incidence.carriers, folder)


def load_incidence(folder: Path) -> tuple[Incidence, pl.DataFrame]:
    posts = pl.read_ipc(folder / "posts")
    return Incidence(*_load_matrix(folder, posts.height)), posts


def _save_matrix(rows: pl.DataFrame, matrix: sparse.csr_array, folder: Path) -> None:
    save(rows.with_columns(entries=np.diff(matrix.indptr)), folder / "rows")
    save(pl.DataFrame({"column": matrix.indices}), folder / "entries")


def _load_matrix(folder: Path, n_columns: int) -> tuple[pl.DataFrame, sparse.csr_array]:
    rows = pl.read_ipc(folder / "rows")
    offsets = np.cumulative_sum(rows["entries"].to_numpy(), include_initial=True)
    columns = pl.read_ipc(folder / "entries").to_series().to_numpy(writable=True)
    return rows.drop("entries"), binary_matrix(columns, offsets, n_columns)
