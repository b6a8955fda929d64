"""Main-text quality and speed on the 181 pages of Zyte's article extraction benchmark, on one core.

Groundswell's text is trafilatura's fast mode, with links kept and a few kinds of element removed first.
"""

import sys
from pathlib import Path

import trafilatura
from resiliparse.extract.html2text import extract_plain_text

from groundswell.pages import read_content
from groundswell.pages.main_text import main_text
from groundswell.pages.metadata import read_metadata
from groundswell.pages.reading import parse_html
from harness import SHARED, median_seconds, print_table, require_shared

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.articles import load_articles, precision_recall_f1

UTF8_HTML = "text/html; charset=utf-8"


def without_language(page):
    root = parse_html(page.html, UTF8_HTML)
    return "\n".join(main_text(root, read_metadata(root, page.url).title)[0])


EXTRACTORS = {
    "Groundswell: text, metadata and language": lambda page: read_content(page.html, UTF8_HTML, page.url).text,
    "Groundswell: text and metadata": without_language,
    "trafilatura: text": lambda page: trafilatura.extract(page.html.decode(), include_comments=False),
    "trafilatura, fast mode: text": lambda page: trafilatura.extract(
        page.html.decode(), include_comments=False, fast=True
    ),
    "resiliparse: text": lambda page: extract_plain_text(
        page.html.decode(), main_content=True, comments=False, alt_texts=False
    ),
}


def measure(extract, pages):
    truth, found = [page.text for page in pages], [extract(page) or "" for page in pages]
    scores = precision_recall_f1(truth, found)
    seconds = median_seconds(lambda: [extract(page) for page in pages])
    return [*(f"{score:.3f}" for score in scores), f"{len(pages) / seconds:,.0f}"]


if __name__ == "__main__":
    require_shared()
    articles = load_articles(SHARED / "samples/articles")
    print_table(
        f"Main text of {len(articles)} articles",
        ["Extractor", "Precision", "Recall", "F1", "Pages a second"],
        [[name, *measure(extract, articles)] for name, extract in EXTRACTORS.items()],
    )
