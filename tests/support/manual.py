"""Finds the examples in the README and the docs."""

import shlex
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


class Example(NamedTuple):
    place: str
    language: str
    text: str


def examples(page):
    """Each fenced block in order, and of a shell block each line."""
    for block in _tokens(page):
        place = f"{page}:{block.map and block.map[0] + 1}"
        if block.type == "fence" and block.info == "sh":
            yield from (Example(place, "sh", line) for line in block.content.replace("\\\n", "").splitlines())
        elif block.type == "fence":
            yield Example(place, block.info, block.content)


def inline_code(page):
    return [span.content for block in _tokens(page) for span in block.children or () if span.type == "code_inline"]


def headings(page):
    return [text.content for block, text in pairwise(_tokens(page)) if block.type == "heading_open"]


def commands(line):
    """The words of each command in a shell line, and the file that its output goes to."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for is_joint, group in groupby(lexer, lambda word: word in ("&&", "||", "|", ";")):
        if not is_joint:
            words = list(group)
            yield (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)


def _tokens(page):
    return MarkdownIt().enable("table").parse((ROOT / page).read_text())
