"""The suites that a user adds to a table, read from the folder that `gates.expectations` names."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from groundswell.config.gates import GateSettings
from groundswell.errors import SettingsError, suggestion
from groundswell.lake.contracts import contract, table_names
from groundswell.validator import Json, fault_of
from groundswell.validator_host import host

_is_erasing = ContextVar("is_erasing", default=False)


@dataclass(frozen=True)
class UserSuite:
    expectations: list[Json]
    """Each has its file's name in `meta`."""
    parameters: Json


@contextmanager
def erasing() -> Iterator[None]:
    """Erasing rewrites stored rows, which may be older than a user's expectation. That must not stop it."""
    token = _is_erasing.set(True)
    try:
        yield
    finally:
        _is_erasing.reset(token)


def suites_for(settings: GateSettings, table: str) -> list[UserSuite]:
    if _is_erasing.get() and contract(table).storage == "store":
        return []
    return [_read(path, name) for name, path in suite_files(settings).get(table, {}).items()]


def suite_files(settings: GateSettings) -> dict[str, dict[str, Path]]:
    """By table, and then by their names in the folder. A file for no table is refused, since it would never run."""
    if settings.expectations is None:
        return {}
    if not (folder := settings.expectations.expanduser()).is_dir():
        raise SettingsError(f"Setting 'gates.expectations': there is no folder {folder}.")
    files: dict[str, dict[str, Path]] = {}
    for path in sorted(folder.glob("**/*.[jJ][sS][oO][nN]")):
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue
        name = path.relative_to(folder).as_posix()
        # Great Expectations saves a suite called `seeds.legal` as seeds/legal.json.
        if (table := name.replace("/", ".").partition(".")[0]) not in table_names():
            raise SettingsError(
                f"{path} is for no table. Name it TABLE.json or TABLE/NAME.json. {suggestion(table, table_names())}"
            )
        files.setdefault(table, {})[name] = path
    return files


def _read(path: Path, name: str) -> UserSuite:
    try:
        suite = json.loads(path.read_bytes())
        listed = suite.get("expectations") if isinstance(suite, dict) else None
        if not (isinstance(listed, list) and all(isinstance(each, dict) and "type" in each for each in listed)):
            raise ValueError('it needs a list "expectations", each with "type" and "kwargs", as in version 1')
        expectations = [{"kwargs": {}} | each | {"meta": (each.get("meta") or {}) | {"file": name}} for each in listed]
        if fault := host.call(fault_of, json.dumps(expectations)):
            raise ValueError(fault)
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise SettingsError(f"Cannot read {path} as a suite of Great Expectations: {error}") from None
    return UserSuite(expectations, suite.get("suite_parameters") or {})
