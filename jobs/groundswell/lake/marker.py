"""lake.json, which marks a lake and holds its format version."""

import json
from fnmatch import fnmatchcase

from groundswell.errors import LakeError
from groundswell.lake.files import replacing
from groundswell.lake.store import store_of
from groundswell.paths import LakePath

FORMAT_VERSION = 3
MARKER = "lake.json"
SIMULATED_SIGN = "SIMULATED.txt"
RUN_FOLDERS = f"{'[0-9]' * 8}T{'[0-9]' * 6}-*"
OWN_FOLDERS = (
    *("store", "tables", "ledger", "streams", "staging", "cache", "leases", "gates"),
    *("warc", "exports", "report", "alerts", "monitoring"),
)


def is_lake(root: LakePath) -> bool:
    return _read(root) is not None


def require_free(root: LakePath) -> None:
    """A lake must not take over someone else's folders. The first ingest is staged before there is a lake."""
    present = {path.name for path in root.glob("*")}
    if "staging" in present and all(fnmatchcase(path.name, RUN_FOLDERS) for path in (root / "staging").glob("*")):
        present.remove("staging")
    taken = [name for name in OWN_FOLDERS if name in present]
    # Another process may have created the lake since the caller looked.
    if taken and not is_lake(root):
        raise LakeError(f"{root} is not a lake but has a folder '{taken[0]}'. Choose another with --lake.")


def create(root: LakePath) -> None:
    require_free(root)
    store_of(root).require_fit(root)
    try:
        write_version(root, FORMAT_VERSION)
    except OSError as error:
        raise LakeError(f"Cannot create a lake at {root}: {error.strerror}.") from None


def write_version(root: LakePath, version: int) -> None:
    with replacing(root / MARKER) as draft:
        draft.write_text(json.dumps({"format_version": version}) + "\n")


def read_version(root: LakePath) -> int:
    """It is one that this Groundswell reads or migrates."""
    if (content := _read(root)) is None:
        raise LakeError(f"There is no lake at {root}. Ingest a file to create one, or name another with --lake.")
    try:
        version = json.loads(content)["format_version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        version = None
    if type(version) is not int or version < 1:
        raise LakeError(
            f"{root / MARKER} is damaged: it does not give the lake's format version. Restore it from a backup. "
            f'In a lake that this Groundswell wrote, it reads {{"format_version": {FORMAT_VERSION}}}.'
        )
    if version > FORMAT_VERSION:
        raise LakeError(
            f"The lake at {root} has format version {version}, and this Groundswell reads version {FORMAT_VERSION}. "
            "Upgrade Groundswell."
        )
    return version


def _read(root: LakePath) -> bytes | None:
    """Read, not just looked for: only then does S3 tell a missing bucket from a missing file."""
    try:
        return (root / MARKER).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
