"""The project's own rules: generated docs are current, links resolve, and imports point one way."""

import ast
import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import pytest

from groundswell.app.reference import pages

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "jobs/groundswell"
# A package may import from those after it. The root's own modules, such as `errors`, are open to all.
LAYERS = (
    *("app", "ops", "report", "curation", "crawl", "stages", "ingest", "sources"),
    *("pages", "net", "warc", "runtime", "lake", "text", "config"),
)
# A method computes from its arguments. It reads no lake and starts no task.
IMPURE = ("groundswell.runtime", "groundswell.net", "pyspark", "airflow")


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def folder_of(name):
    """The deepest package that a dotted name lies in. It is empty for the root, and for other projects."""
    top, *parts = name.split(".")
    folders = (tuple(parts[:size]) for size in range(len(parts), 0, -1))
    return next((each for each in folders if top == "groundswell" and PACKAGE.joinpath(*each).is_dir()), ())


@pytest.fixture(scope="module")
def imports():
    """Those inside functions too. Each is the importing folder, and the imported name."""
    paths = PACKAGE.glob("*/**/*.py")
    return {(path.parent.relative_to(PACKAGE).parts, name) for path in paths for name in imports_of(path)}


def test_imports_point_down_the_list_of_folders(imports):
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    rank = {(name,): place for place, name in enumerate(LAYERS)}
    assert [(own, name) for own, name in imports if rank.get(folder_of(name)[:1], len(rank)) < rank[own[:1]]] == []


def test_no_packages_import_each_other_in_a_circle(imports):
    graph = defaultdict(set)
    for own, name in imports:
        graph[own] |= {folder_of(name)} - {own}
    assert len(list(TopologicalSorter(graph).static_order())) > len(LAYERS)


def test_methods_are_pure(imports):
    of_methods = [(own, name) for own, name in imports if "method" in own]
    assert of_methods
    assert [(own, name) for own, name in of_methods if name.startswith(IMPURE) or folder_of(name) == ("lake",)] == []


@pytest.mark.parametrize("name", pages())
def test_generated_docs_are_current(name):
    assert (ROOT / "docs" / name).read_text() == pages()[name], "Run `make docs`."


def test_links_between_docs_resolve():
    documents = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    links = [(page, link) for page in documents for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_benchmarks_import_only_what_exists():
    """They are too slow to run here, and would otherwise break unseen."""
    names = {name for path in (ROOT / "benchmarks").glob("*.py") for name in imports_of(path)}
    assert all(resolve_name(name) is not None for name in names if name.startswith("groundswell."))
