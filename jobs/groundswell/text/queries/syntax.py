"""Resolves a query's operators, quotes and brackets into what is wanted and what is kept out."""

import re
from dataclasses import dataclass, field

from groundswell.errors import InputError

TOKEN = re.compile(r'-?"[^"]*"|-?\(|\)|(?:[^\s()"]|"(?![^"]*"))+')
# Word processors and phones change the marks that were typed.
QUOTE, MINUS = re.compile("[“”„«»「」＂]"), re.compile(r"(?<![^\s(])[–—−](?=\S)")
MOST_ALTERNATIVES = 200


@dataclass
class _Bracket:
    is_excluded: bool = False
    finished: list[str] = field(default_factory=list)
    current: list[str] = field(default_factory=lambda: [""])

    def add(self, choices: list[str]) -> None:
        self.current = [f"{start} {choice}".strip() for start in self.current for choice in choices or [""]]
        if len(self.finished) + len(self.current) > MOST_ALTERNATIVES:
            raise InputError(f"The query has more than {MOST_ALTERNATIVES} alternatives.")

    def alternatives(self) -> list[str]:
        return list(filter(None, self.finished + self.current))


def parsed(text: str) -> tuple[list[str], list[str]]:
    """The alternatives and the exclusions, as written. An exclusion holds for the whole query."""
    tokens = TOKEN.findall(MINUS.sub("-", QUOTE.sub('"', text)))
    brackets, is_negated = [_Bracket()], False
    excluded: list[str] = []

    def take(choices: list[str], is_excluded: bool) -> None:
        (excluded.extend if is_excluded else brackets[-1].add)(choices)

    for place, token in enumerate([*tokens, *")" * text.count("(")]):
        operator = token.upper() if 0 < place < len(tokens) - 1 else token
        is_excluded = is_negated or (token.startswith("-") and token != "-")
        is_negated = operator == "NOT"
        if operator == "OR":
            brackets[-1] = _Bracket(brackets[-1].is_excluded, brackets[-1].alternatives())
        elif token in ("(", "-("):
            brackets.append(_Bracket(is_excluded))
        elif token == ")" and len(brackets) > 1:
            closed = brackets.pop()
            take(closed.alternatives(), closed.is_excluded)
        elif token not in ("AND", ")") and not is_negated:
            take([token.removeprefix("-")], is_excluded)
    return brackets[0].alternatives(), excluded
