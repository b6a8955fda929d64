"""Weighs a tag's posts: how many independent voices they are, and how far they agree on something else surprising."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from groundswell.stages.topics.method.base import Scene
from groundswell.stages.topics.method.counting import apart_by_window, binary_matrix
from groundswell.stages.topics.method.shifts import Floats
from groundswell.text.tags.arrays import place_in_run
from groundswell.text.tags.words import PAIRED
from groundswell.times import Ints

SAMPLE_POSTS = 100
# Short posts can share a few tags without being copies.
SHORTEST_COPY = 4
# People do not choose the same five words in nearly all of many short posts. A template with a varying tail does.
TEMPLATE_POSTS, TEMPLATE_COMPANIONS, NEARLY_ALL, TEMPLATE_SHARE_OF_POST = 20, 4, 0.95, 0.2


@dataclass(frozen=True)
class Evidence:
    """Each array has a value for each weighed tag."""

    independent: Floats
    """Its voices, shrunk towards 1 as its posts' words overlap."""
    agreement: Floats
    """The surprise of its best companion tag, weighted by how closely the two go together."""


def weigh(scene: Scene, carriers: sparse.csr_array, leads: Ints, expected: Floats) -> Evidence:
    """`leads` are rows of the incidence, and `expected` has a value for each of its rows.

    `carriers` has the leads' posts, with no column in two windows.
    """
    all_voices = scene.incidence.tags["voices"].to_numpy()
    voices = all_voices[leads]
    sample, has_text, every = _sample(scene, carriers)
    size, by_post = np.diff(sample.indptr).astype(np.int64), sample.T.tocsr()
    together = scene.incidence.summed(lambda own: _apart(scene, own) @ by_post).T.tocsr().tocoo()
    is_other = together.col != leads[together.row]
    lead, companion, shared = (part[is_other].astype(np.int64) for part in (together.row, together.col, together.data))

    pairs_of_posts = np.maximum(size * (size - 1), 1)
    tags_in_common = np.bincount(lead, shared * (shared - 1), len(leads)) / pairs_of_posts
    qualifying = np.bincount(lead, shared, len(leads))
    # A few rare words do not make a copy original, but in a quiet window most words are too rare to qualify.
    length = np.maximum(qualifying, every / 2) / size
    overlap = has_text * tags_in_common / length.clip(SHORTEST_COPY)
    outside = _outside_template(scene, lead, companion, shared / size[lead], length)
    outside[(size < TEMPLATE_POSTS) | (has_text < 1)] = 1
    independent = 1 + (voices - 1) * np.minimum((1 - overlap) ** 2, outside)

    both = np.minimum(shared * (voices / size)[lead], all_voices[companion])
    # One post with both tags shows nothing. A companion that is mostly used elsewhere shows little.
    closeness = (shared - 1) / np.maximum(size - 1, 1)[lead] * both / all_voices[companion]
    support = closeness * surprise(both * (independent / voices)[lead], expected[companion])
    agreement = np.zeros(len(leads))
    np.maximum.at(agreement, lead, support)
    return Evidence(independent, agreement)


def surprise(voices: Floats | Ints, expected: Floats) -> Floats:
    return np.log(np.maximum(voices / expected, 1))


def _outside_template(scene: Scene, lead: Ints, companion: Ints, share: Floats, length: Floats) -> Floats:
    """The share of each lead's posts that follow no template, given the `share` of them that each companion is in."""
    fixed = np.flatnonzero(share >= NEARLY_ALL)
    # A name, or a word in a script without spaces, is several tags that always go together.
    fixed = fixed[~scene.incidence.tags["tag"].gather(companion[fixed]).str.contains(f" |{PAIRED}").to_numpy()]
    n_fixed = np.bincount(lead[fixed], minlength=len(length))
    is_template = n_fixed >= np.maximum(TEMPLATE_COMPANIONS, TEMPLATE_SHARE_OF_POST * length)
    return np.where(is_template, np.bincount(lead[fixed], 1 - share[fixed], len(length)) / n_fixed.clip(1), 1.0)


def _apart(scene: Scene, carriers: sparse.csr_array) -> sparse.csr_array:
    return apart_by_window(carriers, scene.incidence.tags["window"].to_numpy(), scene.settings.span)


def _sample(scene: Scene, chosen: sparse.csr_array) -> tuple[sparse.csr_array, Floats, Ints]:
    """Some of each row's posts, no two with one text; the share of them that have a text; and their other tags.

    They are picked by a hash of their content, since the order of posts is arbitrary.
    """
    row, post = np.repeat(np.arange(chosen.shape[0], dtype=np.int32), np.diff(chosen.indptr)), chosen.indices
    keys = scene.incidence.keys_of(post % scene.incidence.n_posts)
    key_of_tag = (scene.incidence.tags["key"].to_numpy() >> np.uint64(32)).astype(np.int64)
    tags_key = scene.incidence.summed(lambda own: (key_of_tag @ _apart(scene, own))[post])
    entries = keys.select("text_key", "n_tags", row=row, post=post, tags_key=tags_key)
    text_key = pl.col("text_key")
    is_first = (text_key == 0) | (pl.col("row").diff() != 0).fill_null(True) | (text_key != text_key.shift())
    entries = entries.sort("row", "text_key", "tags_key", "post").filter(is_first)
    row, size = entries["row"].to_numpy(), entries["row"].unique_counts().to_numpy().astype(np.int64)
    # Even steps through the sorted posts take each kind of post in proportion.
    kept = entries.filter(place_in_run(row) % -(-size // SAMPLE_POSTS)[row] == 0)
    offsets = np.cumulative_sum(np.bincount(kept["row"]), include_initial=True)
    sample = binary_matrix(kept["post"].to_numpy(), offsets, chosen.shape[1])
    return sample, np.bincount(row, entries["text_key"] != 0) / size, np.bincount(kept["row"], kept["n_tags"] - 1)
