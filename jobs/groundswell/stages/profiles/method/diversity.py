"""Content diversity: 1 - |similarities| / |ones|, by Frobenius norms without the diagonal. No such matrix is held."""

from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from groundswell.compiling import compiled_allocating

Arrays = tuple[NDArray[np.uint64], NDArray[np.uint32], NDArray[np.float32]]
GROUP_PAGES = 2_000
JACCARD_WEIGHT, ALIKE_FROM = 0.4, 0.27


def cosine_diversity(counts: csr_array) -> float | None:
    """Exact, for pages by terms. A page without terms takes no part.

    XX' has the norm of X'X, which costs each page the square of its own terms, however many pages there are.
    """
    sizes = np.diff(counts.indptr)
    if (n_pages := int(np.count_nonzero(sizes))) < 2:
        return None
    starts, sizes = counts.indptr[:-1][sizes > 0], sizes[sizes > 0]
    weights = counts.data / np.repeat(np.sqrt(np.add.reduceat(counts.data**2, starts)), sizes)
    # Not quite the number of pages, since the weights are rounded.
    diagonal = np.square(np.add.reduceat(np.square(weights, dtype=np.float64), starts)).sum()
    # Common terms get low numbers, so that the sums that are used most share the processor's cache.
    n_pages_with = np.bincount(counts.indices, minlength=counts.shape[1])
    numbers = np.argsort(np.argsort(-n_pages_with, kind="stable")).astype(np.int32)
    rows = csr_array((weights, numbers[counts.indices], counts.indptr), counts.shape)
    rows.sort_indices()
    columns = rows.T.tocsr()
    # A few long pages are quicker to multiply with each other.
    if np.square(n_pages_with, dtype=np.float64).sum() < np.square(sizes, dtype=np.float64).sum():
        rows, columns = columns, rows
    squares = _gram_squares(_arrays(rows), _arrays(columns))
    return 1 - sqrt(min(max(squares - diagonal, 0) / (n_pages * (n_pages - 1)), 1))


def entity_diversity(counts: csr_array) -> float | None:
    """For pages by names. A page without names takes no part.

    Up to GROUP_PAGES it is exact. More are dealt at random into groups, and the share of alike pairs within the groups
    stands for that of all pairs.
    """
    sets = counts[np.flatnonzero(np.diff(counts.indptr))].sign()
    if (n_pages := sets.shape[0]) < 2:
        return None
    groups = np.array_split(np.random.default_rng(0).permutation(n_pages), -(-n_pages // GROUP_PAGES))
    n_alike = sum(_n_alike(sets[group]) - len(group) for group in groups)
    return 1 - sqrt(n_alike / sum(len(group) * (len(group) - 1) for group in groups))


def _arrays(matrix: csr_array) -> Arrays:
    """Unsigned, which spares the compiled loop a test for negative indices."""
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.int32, copy=False).view(np.uint32), matrix.data


@compiled_allocating
def _gram_squares(rows: Arrays, columns: Arrays) -> float:
    """The sum of the squares of X'X, from one row of its lower triangle at a time. X's rows have sorted indices."""
    (row_starts, column_of, row_values), (column_starts, row_of, column_values) = rows, columns
    # Columns are taken in order, so a row's entries before the present column are those that it has had taken.
    row_ends, sums, total = row_starts[:-1].copy(), np.zeros(len(column_starts)), 0.0
    for column in range(len(column_starts) - 1):
        diagonal, squares, n_added = 0.0, 0.0, 0.0
        for entry in range(column_starts[column], column_starts[column + 1]):
            row, value = row_of[entry], np.float64(column_values[entry])
            diagonal += value * value
            n_added += row_ends[row] - row_starts[row]
            for place in range(row_starts[row], row_ends[row]):
                sums[column_of[place]] += value * row_values[place]
            row_ends[row] += 1
        if n_added > column:
            for other in range(column):
                squares += sums[other] * sums[other]
                sums[other] = 0
        else:
            for row in row_of[column_starts[column] : column_starts[column + 1]]:
                for other in column_of[row_starts[row] : row_ends[row]]:
                    squares += sums[other] * sums[other]
                    sums[other] = 0
        total += diagonal * diagonal + 2 * squares
    return total


def _n_alike(sets: csr_array) -> int:
    """Ordered pairs, each page with itself too."""
    sizes, shared = np.diff(sets.indptr), (sets @ sets.T).tocoo()
    own, other, both = sizes[shared.row], sizes[shared.col], shared.data.astype(np.float64)
    likeness = JACCARD_WEIGHT * both / (own + other - both) + (1 - JACCARD_WEIGHT) * both / np.minimum(own, other)
    return int(np.count_nonzero(likeness >= ALIKE_FROM - 1e-9))
