"""Data Docs: the results of validations, as Great Expectations renders them.

Its own pages load scripts and styles from other sites. So only their content is taken, and put in the report's frame.
"""

import json
from datetime import datetime
from functools import partial
from typing import Any

import lxml.html
from markupsafe import Markup, escape

from groundswell import validator
from groundswell.lake import Lake
from groundswell.lake.gates.results import result_files
from groundswell.paths import LakePath
from groundswell.report.rendering import Renderer
from groundswell.report.site import Site
from groundswell.validator_host import host

FOLDER = "data_docs"
FAILURES_SHOWN = 20
KEPT_TAGS = {"div", "span", "p", "br", "h5", "h6", "strong", "em", "code", "pre", "i", "ul", "li"}
KEPT_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
# Those that carry a meaning. The others are Bootstrap's layout.
KEPT_CLASSES = {"ge-section", "text-success", "text-danger", "text-warning", "badge"}


def write_data_docs(site: Site, renderer: Renderer, lake: Lake) -> None:
    """Each table's latest validation, and the latest failures before those."""
    by_table = result_files(lake)
    latest = [paths[-1] for paths in by_table.values()]
    failed = [path for paths in by_table.values() for path in paths[:-1] if path.stem.endswith("-failed")]
    earlier = sorted(failed, key=lambda path: path.name, reverse=True)[:FAILURES_SHOWN]
    lists: dict[str, list[dict[str, Any]]] = {"latest": [], "earlier": []}
    for kind, paths in (("latest", latest), ("earlier", earlier)):
        for number, path in enumerate(paths, 1):
            name = path.parent.name if kind == "latest" else f"earlier-{number}"
            if result := _read(path):
                lists[kind].append(summary := _summary(result) | {"page": f"{name}.html"})
                site.part(f"{FOLDER}/{name}", partial(_page, renderer, result), summary)
    lists["latest"].sort(key=lambda summary: summary["state"] == "passed")
    site.write(renderer.page(f"{FOLDER}/index.html", "data_docs.html", content=None, **lists))


def _read(path: LakePath) -> dict[str, Any] | None:
    """Maintenance may have removed it since it was listed."""
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None


def _summary(result: dict[str, Any]) -> dict[str, Any]:
    own, run, statistics = result["meta"]["groundswell"], result["meta"]["run_id"], result["statistics"]
    return {
        "table": result["suite_name"],
        "at": datetime.fromisoformat(run["run_time"]),
        "is_gate": run["run_name"] == "gate",
        "state": "passed" if result["success"] else "warning" if own["passed"] else "failed",
        "n_rows": own["n_rows"],
        "n_seen": own["n_seen"],
        "n_checks": statistics["evaluated_expectations"],
        "n_failed": statistics["unsuccessful_expectations"],
    }


def _page(renderer: Renderer, result: dict[str, Any], summary: dict[str, Any]) -> dict[str, str]:
    return renderer.page(f"{FOLDER}/{summary['page']}", "data_docs.html", content=_rendered(result), one=summary)


def _rendered(result: dict[str, Any]) -> Markup:
    """A section for each column, those with a failure first. The summary takes the place of the overview."""
    # It escapes an expectation's arguments, but not its description.
    for configuration in (each["expectation_config"] for each in result["results"]):
        if configuration.get("description"):
            configuration["description"] = str(escape(configuration["description"]))
    page: Any = lxml.html.fromstring(host.call(validator.render, result))
    sections = page.find_class("ge-section")[1:]
    sections.sort(key=lambda section: not (section.find_class("text-danger") or section.find_class("text-warning")))
    for element in [element for section in sections for element in section.iter()]:
        classes = " ".join(name for name in element.get("class", "").split() if name in KEPT_CLASSES)
        if element.tag in ("script", "style") or not isinstance(element.tag, str):
            element.drop_tree()
        elif element.tag not in KEPT_TAGS:
            element.drop_tag()
        else:
            element.attrib.clear()
            element.attrib.update({"class": classes} if classes else {})
            if element.tag == "i":
                element.text = "Passed" if "text-success" in classes else "Failed"
            element.tag = {"h5": "h2", "h6": "h3", "i": "b"}.get(element.tag, element.tag)
    return Markup(" ".join("".join(lxml.html.tostring(each, encoding="unicode") for each in sections).split()))
