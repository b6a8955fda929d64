"""The folder that the demo writes to. It takes only a new one or its own, and deletes nothing."""

from itertools import count
from pathlib import Path

from groundswell.errors import LakeError
from groundswell.lake.marker import MARKER, OWN_FOLDERS, SIMULATED_SIGN

NOTE = "`groundswell demo` made this lake. Its posts, accounts, sites and events are simulated.\n"
# Finder leaves this in any folder that it has shown.
CLUTTER = {".DS_Store"}


def claim(folder: Path) -> Path | None:
    """Leaves `folder` ready for a new lake. Returns where an earlier demo's lake was moved to, if there was one."""
    sign = folder / SIMULATED_SIGN
    is_ours = sign.is_file() and sign.read_bytes() == NOTE.encode()
    is_free = not folder.exists() or (folder.is_dir() and {path.name for path in folder.iterdir()} <= CLUTTER)
    if not (is_ours or is_free):
        raise LakeError(f"{folder} is in use, and the demo did not make it. Name a new or empty folder with --lake.")
    folder.mkdir(parents=True, exist_ok=True)
    sign.write_bytes(NOTE.encode())
    # The lake may have gained its user's posts or decisions since.
    parts = [path for name in (*OWN_FOLDERS, MARKER) if (path := folder / name).exists()]
    if not parts:
        return None
    aside = next(path for number in count(1) if not (path := folder / "earlier" / str(number)).exists())
    aside.mkdir(parents=True)
    for path in parts:
        path.rename(aside / path.name)
    return aside
