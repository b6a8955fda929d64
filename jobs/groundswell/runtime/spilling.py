"""Bulk data that one task leaves in staging for another."""

import pickle
from pathlib import Path
from typing import Any
from uuid import uuid4


def spill(value: object, folder: Path) -> Path:
    """Under a new name each time, since Spark may run two attempts of a task at once."""
    path = folder / f"{uuid4().hex}.pickle"
    with path.open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    return path


def spilled(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)
