"""Reads small tables that are not posts, such as decisions or ratings, by the headings of their columns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from groundswell.errors import InputError
from groundswell.ingest.cells import Cells
from groundswell.ingest.columns import Columns, plain_name


@dataclass(frozen=True)
class HeadedColumns(Columns):
    headings: ClassVar[Mapping[str, tuple[str, ...]]]
    """Each field's usual headings, best first."""

    def may_matter(self, name: str) -> bool:
        return True

    def choose(self, names: Iterable[str]) -> dict[str, list[str]]:
        given = [name for name in names if name]
        headings = {**self.headings, **{field: (plain_name(column),) for field, column in self.mapping.items()}}
        chosen = {
            field: [name for heading in usual for name in given if plain_name(name) == heading]
            for field, usual in headings.items()
        }
        return {field: columns for field, columns in chosen.items() if columns}


def undamaged(file: str, parts: Iterable[Cells], remark: str = "") -> Iterator[Cells]:
    """For a file in which a skipped row would change the result."""
    for part in parts:
        for line, reason, _ in part.rejects:
            raise InputError(f"{file}, line {line}: {reason}. {remark}".rstrip())
        if len(part.lines):
            yield part
