"""Holds the lists that are ranked together: many small ones in one shard, or a large one in many.

A step sees all the columns of one shard, or a few columns of all the shards. So the method is written once.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import methodcaller
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from groundswell.stages.seeds.method.subject import Subject
from groundswell.text.tags.arrays import Ints, offsets_of, spans

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")
Floats = NDArray[np.float64]

SHARD_ROWS = 100_000
LIST, ROW = "list", "row"
"""Two columns: the place of the link's list among the subjects, and its own among all rows, by list and `url`."""


class Holder:
    """Keeps values between steps. This one keeps them in memory."""

    def hold(self, value: object) -> Any:
        return value

    def load(self, held: Any, columns: list[str] | None = None) -> Any:
        """A frame may have more columns than were asked for."""
        return held


@dataclass
class Shard:
    subjects: Sequence[Subject]
    holder: Holder
    number: int
    starts: Ints
    """The first row of each shard, and the end of the last."""
    columns: dict[str, Any]
    """For each, the held frame that has it."""
    values: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def rows(self) -> Ints:
        return np.arange(*self.starts[self.number : self.number + 2])

    def owners(self, rows: pl.Series) -> Ints:
        return np.searchsorted(self.starts, rows.to_numpy(), side="right") - 1

    def read(self, *names: str) -> pl.DataFrame:
        """With no names, every column."""
        by_frame, found = defaultdict(list), [pl.Series(ROW, self.rows)] * (ROW in names or not names)
        for name in dict.fromkeys(names or self.columns):
            if name != ROW:
                by_frame[id(self.columns[name])].append(name)
        for own in by_frame.values():
            found += map(self.holder.load(self.columns[own[0]], own).get_column, own)
        return pl.DataFrame(found)

    def array(self, name: str) -> Any:
        return self.read(name).to_series().to_numpy()

    def select(self, **values: pl.Expr) -> pl.DataFrame:
        return self.read(*_read_by(values.values())).select(**values)

    def kept(self, name: str) -> Any:
        return self.holder.load(self.values[name][0])

    def received(self, name: str) -> pl.DataFrame:
        """In the order of the senders."""
        rows: pl.DataFrame = pl.concat(map(self.holder.load, self.values[name]))
        return rows


class Lists:
    def __init__(
        self,
        subjects: Sequence[Subject],
        sources: Sequence[Callable[[], pl.DataFrame]],
        holder: Holder | None = None,
        mapper: Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]] = map,
    ) -> None:
        """Each source gives the rows of a shard. The `mapper` runs the steps, wherever `holder` can be reached."""
        holder = holder or Holder()
        self.subjects, self._mapper, self._hold = subjects, mapper, holder.hold

        def load(source: Callable[[], pl.DataFrame]) -> tuple[int, dict[str, Any]]:
            rows = source().drop(ROW, strict=False)
            return rows.height, dict.fromkeys(rows.columns, holder.hold(rows))

        loaded = [each for each in self.map(load, sources) if each[0]]
        starts = offsets_of(np.array([n_rows for n_rows, _ in loaded], np.int64))
        self.shards = [Shard(subjects, holder, number, starts, own) for number, (_, own) in enumerate(loaded)]

    def __contains__(self, name: str) -> bool:
        return name in self.shards[0].columns

    def map(self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
        return list(self._mapper(work, tasks))

    def collect(self, step: Callable[[Shard], pl.DataFrame]) -> pl.DataFrame:
        """A few rows from each shard."""
        return pl.concat(self.map(step, self.shards))

    def total(self, step: Callable[[Shard], Floats]) -> Floats:
        """Of a number for each row, by list."""

        return reduce(np.add, self.map(lambda own: sums(own.array(LIST), step(own), len(own.subjects)), self.shards))

    def add(self, step: Callable[[Shard], pl.DataFrame]) -> None:
        """New columns, a shard at a time."""
        self._add_by([(self.shards[at : at + 1], lambda own: step(own[0])) for at in range(len(self.shards))])

    def across(self, names: Sequence[str], step: Callable[[pl.DataFrame], pl.DataFrame], at_once: int = 0) -> None:
        """New columns from these and `list`, of all the shards or of so many at once."""
        size, work = at_once or len(self.shards), partial(_across, [LIST, *names], step)
        self._add_by([(self.shards[at : at + size], work) for at in range(0, len(self.shards), size)])

    def over(self, **values: pl.Expr) -> None:
        """New columns, by expressions that look at whole lists. Of a large list, each is a task of its own."""
        jobs = [{name: value} for name, value in values.items()] if self.shards[1:] else [values]
        steps = (partial(_across, _read_by(job.values()), methodcaller("select", **job)) for job in jobs)
        self._add_by([(self.shards, step) for step in steps])

    def place(self, name: str, *keys: pl.Expr, within: Sequence[str] = ()) -> None:
        """Each row's place from 1, by these keys and then by `url`, among those of its list that are alike `within`."""
        self.across([*within, *_read_by(keys)], partial(_places, name, [LIST, *within], keys))

    def keep(self, name: str, step: Callable[[Shard], object]) -> None:
        hold = self._hold
        for shard, held in zip(self.shards, self.map(lambda own: hold(step(own)), self.shards), strict=True):
            shard.values[name] = [held]

    def send(self, name: str, step: Callable[[Shard], pl.DataFrame]) -> None:
        """Each row that the step gives goes to the shard whose number is in its column `to`."""
        hold, is_alone = self._hold, not self.shards[1:]

        def sent(shard: Shard) -> dict[int, Any]:
            rows = step(shard)
            parts = (
                {(0,): rows} if is_alone else {(shard.number,): rows.clear()} | rows.partition_by("to", as_dict=True)
            )
            return {to: hold(part) for (to,), part in parts.items()}

        parcels = self.map(sent, self.shards)
        for shard in self.shards:
            shard.values[name] = [own[shard.number] for own in parcels if shard.number in own]

    def fetch(self, name: str, wanted: Callable[[Shard], pl.Series], names: Sequence[str]) -> None:
        """Each shard receives `row` and these columns of the rows that it wants."""

        def asked(shard: Shard) -> pl.DataFrame:
            rows = wanted(shard).drop_nulls().unique()
            return pl.DataFrame({ROW: rows, "to": shard.owners(rows), "sender": np.full(len(rows), shard.number)})

        def answered(shard: Shard) -> pl.DataFrame:
            rows = shard.received(name)
            found: pl.DataFrame = shard.read(ROW, *names)[rows[ROW] - shard.starts[shard.number]]
            return found.with_columns(to=rows["sender"])

        self.send(name, asked)
        self.send(name, answered)

    def _add_by(self, jobs: Sequence[tuple[list[Shard], Callable[[list[Shard]], pl.DataFrame]]]) -> None:
        hold = self._hold

        def added(job: tuple[list[Shard], Callable[[list[Shard]], pl.DataFrame]]) -> list[dict[str, Any]]:
            shards, step = job
            rows, first = step(shards), shards[0].starts[shards[0].number]
            parts = (rows.slice(shard.starts[shard.number] - first, len(shard.rows)) for shard in shards)
            return [dict.fromkeys(rows.columns, hold(part)) for part in parts]

        for (shards, _), parts in zip(jobs, self.map(added, jobs), strict=True):
            for shard, columns in zip(shards, parts, strict=True):
                shard.columns |= columns


def sums(places: Ints | pl.Series, values: Floats | pl.Series, size: int = 0) -> Floats:
    """For each place. Unlike Polars, this adds in an order that no other list changes."""
    return np.bincount(places, values, size).astype(np.float64)


def divided(part: pl.Expr, whole: pl.Expr) -> pl.Expr:
    """Polars multiplies by the inverse when the divisor is one number, so a list alone would get other last digits."""
    return part * (1 / whole)


def _places(name: str, within: list[str], keys: Sequence[pl.Expr], links: pl.DataFrame) -> pl.DataFrame:
    """NumPy's sort takes half the memory of Polars'. Null comes last."""
    columns = links.select(*within, *(key.alias(str(nth)) for nth, key in enumerate(keys)))
    order = np.lexsort([column.to_numpy() for column in reversed(columns.get_columns())])
    starts = np.flatnonzero(np.any([np.diff(links[each].to_numpy()[order]) != 0 for each in within], axis=0)) + 1
    places = np.empty(len(order), np.int64)
    places[order] = spans(np.ones(len(starts) + 1, np.int64), np.diff(starts, prepend=0, append=len(order)))
    return pl.DataFrame({name: places})


def _across(names: Sequence[str], step: Callable[[pl.DataFrame], pl.DataFrame], shards: list[Shard]) -> pl.DataFrame:
    return step(pl.concat((shard.read(*names) for shard in shards), rechunk=True))


def _read_by(values: Iterable[pl.Expr]) -> list[str]:
    return [LIST, *(name for value in values for name in value.meta.root_names())]
