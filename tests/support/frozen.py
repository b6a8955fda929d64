"""The simulated lakes that fixtures/freeze_lake.py made, one for each format version."""

import json
import tarfile
from pathlib import Path

from groundswell.config import load_settings
from groundswell.lake import Lake


def archive_of(version):
    return Path(__file__).parents[1] / "fixtures" / f"lake-v{version}.tar.xz"


def thaw(version, folder):
    """Makes `folder`/lake, and returns the counts that it had when it was frozen."""
    with tarfile.open(archive_of(version)) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


def stream(name="main"):
    """Of the lake at the default path."""
    return Lake.open(load_settings(overrides={"stream": name}))
