"""A link to a heading has to find it. tests/test_project.py checks links to whole files."""

import re

from support.manual import PAGES, ROOT, headings


def anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def test_links_to_headings_resolve():
    anchors = {ROOT / page: set(map(anchor, headings(page))) for page in PAGES}
    links = [
        (page, (page.parent / file).resolve() if file else page, name)
        for page in anchors
        for file, name in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text())
    ]
    assert links
    assert [(page.name, target.name, name) for page, target, name in links if name not in anchors[target]] == []
