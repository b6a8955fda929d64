"""A built-in service is one folder and one name in a list."""

import subprocess
import sys
from pathlib import Path

import pytest

from groundswell import sources
from groundswell.config import load_settings
from groundswell.config.services import SERVICES, service_modules
from groundswell.crawl.catalog import source_class
from groundswell.errors import SettingsError


def test_every_folder_is_listed():
    folders = {path.parent.name for path in Path(sources.__file__).parent.glob("*/__init__.py")}
    assert folders - {"records", "tools"} == set(SERVICES)


@pytest.mark.parametrize("kind", service_modules("options"))
def test_options_name_the_client_beside_them(kind):
    assert source_class(kind).__module__ == f"groundswell.sources.{kind}.client"


@pytest.mark.parametrize("kind", ["twitter", "records", "feed.options", "."])
def test_only_a_service_with_options_is_a_type(kind):
    with pytest.raises(SettingsError, match="unknown type"):
        load_settings(overrides={"crawl.sources.it.type": kind})


def test_no_options_import_a_client():
    script = (
        "import sys; from groundswell.config.services import service_modules; service_modules('options');"
        "print(*{'aiohttp', 'polars', 'msgspec', 'groundswell.net', 'groundswell.sources.base'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.parametrize(
    ("name", "code", "told"),
    [("failing_source", "Options = 1 / 0", "cannot be loaded"), ("odd_source", "Options = dict", "SourceOptions")],
)
def test_a_broken_plugin_is_told_plainly(tmp_path, monkeypatch, name, code, told):
    (tmp_path / f"{name}.py").write_text(code)
    (about := tmp_path / f"{name}-1.0.dist-info").mkdir()
    (about / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text(f"[groundswell.sources]\nboard = {name}:Options\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SettingsError, match=f"crawl.sources.it.* the source 'board' .*{told}"):
        load_settings(overrides={"crawl.sources.it.type": "board"})
