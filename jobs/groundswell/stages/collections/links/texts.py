"""Compares the words of two pages."""

import re

# A character of a script without spaces counts as a word.
WORD = r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]+"


def words(text: str | None) -> list[str]:
    return re.findall(WORD, (text or "").lower())


def likeness(one: set[str], other: set[str]) -> float:
    """The Jaccard index. Two empty sets are alike."""
    return len(one & other) / len(one | other) if one or other else 1.0


def titled(title: str | None, pattern: re.Pattern[str]) -> bool:
    """Whether the title is just that, apart from a site's name. "Missing hiker not found" is a headline."""
    parts = re.split(r"\s+[-|–—·•»/]\s+|[:!]\s+|｜", title or "")
    return any(pattern.fullmatch(part.strip(" .…!?")) for part in parts)
