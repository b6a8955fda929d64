"""Follows and coordinates belong to accounts. This hands them to the voices that an account has, one in each crowd."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from groundswell.compiling import compiled_allocating
from groundswell.spooling import in_slices, mapped_ahead
from groundswell.stages.voices.method.numbering import NOBODY, Numbering, Numbers, key_of

ROWS_AT_ONCE = 1_000_000
# A loop without branches waits for many reads from memory at once, so edges are counted a block ahead.
BLOCK = 256
CROWD, VOICE, EARLIER, N_FOLLOWERS, N_FOLLOWEES = range(5)


class Accounts:
    def __init__(self, names: pl.DataFrame) -> None:
        self._numbering = Numbering()
        numbers = self._numbering.add(names.select(key_of("author")).to_series())
        self._voices = names.select("crowd", "voice").with_columns(account=numbers)

    def follows(self, follows: pl.LazyFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The edges within each crowd, and the lengths of each voice's lists."""
        accounts, crowds = (self._voices[name].to_numpy(writable=True) for name in ("account", "crowd"))
        edges, chains = [np.empty((3, 0), np.int32)], np.zeros((len(accounts) + 1, 5), np.int32)
        for number, (tails, heads) in enumerate(mapped_ahead(self._ends, in_slices(follows, ROWS_AT_ONCE))):
            if not number:
                _link(chains, accounts, crowds, self._numbering.size)
            edges.append(_within_crowds(tails, heads, chains, int(crowds.max(initial=0)) + 1))
        columns = dict(zip(("crowd", "voice", "other"), np.hstack(edges), strict=True))
        listed = {"listed_followers": chains[accounts, N_FOLLOWERS], "listed_followees": chains[accounts, N_FOLLOWEES]}
        return pl.DataFrame(columns), pl.DataFrame(listed)

    def _ends(self, follows: pl.LazyFrame) -> list[Numbers]:
        keys = follows.select(key_of("follower"), key_of("followee"))
        return list(map(self._numbering.find, keys.collect(engine="streaming")))

    def of_voices(self, posts: Iterable[pl.LazyFrame], *columns: str | pl.Expr) -> pl.DataFrame:
        """The posts of known authors, once for each of the author's voices. They come in at least one part."""
        parts = (part.select(*columns, account=key_of("author")).collect(engine="streaming") for part in posts)
        numbered = (part.with_columns(account=self._numbering.find(part["account"])) for part in parts)
        return pl.concat(part.join(self._voices, on="account") for part in numbered)


@compiled_allocating
def _link(chains: Numbers, accounts: Numbers, crowds: Numbers, n_accounts: int) -> None:
    """Fills a row for each voice: its crowd, itself, and the row of its account's voice in an earlier crowd.

    An account's last voice has the row of the account's number, so most accounts cost one read from memory.
    """
    chains[:, :N_FOLLOWERS], spare = NOBODY, n_accounts
    for voice, account in enumerate(accounts):
        if chains[account, CROWD] != NOBODY:
            for column in (CROWD, VOICE, EARLIER):
                chains[spare, column] = chains[account, column]
            chains[account, EARLIER] = spare
            spare += 1
        chains[account, CROWD], chains[account, VOICE] = crowds[voice], voice


@compiled_allocating
def _within_crowds(tails: Numbers, heads: Numbers, chains: Numbers, n_crowds: int) -> Numbers:
    """For each edge between accounts and each crowd that has both: the crowd, and their voices in it.

    Also counts every edge in `chains`, whose last row takes those of strangers.
    """
    found, n_found = np.empty((3, len(tails)), np.int32), 0
    for first in range(0, len(tails), BLOCK):
        while n_found + BLOCK * n_crowds >= found.shape[1]:
            found = np.hstack((found, found))
        block = range(first, min(first + BLOCK, len(tails)))
        for edge in block:
            chains[tails[edge], N_FOLLOWEES] += 1
            chains[heads[edge], N_FOLLOWERS] += 1
        for edge in block:
            tail, head = tails[edge], heads[edge]
            while tail != NOBODY and head != NOBODY:
                own, other = chains[tail, CROWD], chains[head, CROWD]
                found[0, n_found], found[1, n_found], found[2, n_found] = own, chains[tail, VOICE], chains[head, VOICE]
                n_found += own == other
                tail = chains[tail, EARLIER] if own >= other else tail
                head = chains[head, EARLIER] if own <= other else head
    # A view would keep alive the room for every edge.
    return found[:, :n_found].copy()
