"""Decides whether an archive's answers save a page, following its redirects and revisits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from groundswell.curation.archives.answers import EMPTY_DIGEST, Answer, page_key
from groundswell.stages.collections.links.verdicts import judge
from groundswell.stages.collections.links.visits import Visit

WHOLE = (200, 203)
NOT_MODIFIED = 304
MOST_REDIRECTS = 20
ABSENT, TOO_EARLY = "there is no record of it", "it was captured only before its event began"
BEST_LAST = ("missed", "unknown", "captured")


@dataclass(frozen=True)
class Outcome:
    state: Literal["captured", "missed", "unknown"]
    reason: str | None = None
    at: datetime | None = None
    status: int | None = None
    final_url: str | None = None
    is_dead: bool = False


def outcome_of(url: str, answers: Mapping[str, Sequence[Answer]], since: datetime) -> Outcome:
    """One good capture is enough. Failing that, the newest answer tells why not. `answers` are by key."""
    outcomes: list[Outcome] = []
    ways: list[tuple[str, ...]] = [(url,)]
    reached = {page_key(url)}
    for hops in ways:
        held = answers.get(page_key(hops[-1]) or "", ())
        if not (recent := _telling(held, since)):
            reason = f"it redirects to a page, and {ABSENT}" if hops[1:] else TOO_EARLY if held else ABSENT
            outcomes.append(Outcome("missed", reason, final_url=hops[-1] if hops[1:] else None))
        for answer in recent:
            if not answer.location:
                outcomes.append(judged(hops, answer))
            elif (key := page_key(answer.location)) not in reached and len(hops) <= MOST_REDIRECTS:
                reached.add(key)
                ways.append((*hops, answer.location))
    endless = Outcome("missed", "its redirects reach no page")
    return max(outcomes, key=lambda each: (BEST_LAST.index(each.state), each.at or since), default=endless)


def judged(hops: tuple[str, ...], answer: Answer) -> Outcome:
    """Of the answer at the end of `hops`."""
    status, end = answer.status, (answer.at, answer.status, hops[-1] if hops[1:] else None)
    if answer.is_revisit and (status == NOT_MODIFIED or (status is None and answer.digest != EMPTY_DIGEST)):
        status = 200
    if status is None and not answer.is_revisit:
        return Outcome("missed", "its record holds no HTTP answer", *end)
    if status is None or _leads_somewhere(answer):
        return Outcome("unknown", "it redirects, and the index does not say where", *end)
    verdict = judge(Visit(hops, status, title=answer.title), None)
    if verdict.state != "alive":
        return Outcome("missed", verdict.reason, *end, is_dead=verdict.state == "rejected")
    if answer.fault or status not in WHOLE:
        return Outcome("missed", answer.fault or f"the server answered with status {status}", *end)
    return Outcome("captured", None, *end)


def _leads_somewhere(answer: Answer) -> bool:
    return answer.is_indexed and not answer.location and answer.status in (301, 302, 303, 307, 308)


def _telling(held: Sequence[Answer], since: datetime) -> list[Answer]:
    """One page's answers since then, each revisit completed from its original."""
    recorded = {_second(answer) for answer in held if not answer.is_indexed}
    held = [answer for answer in held if not answer.is_indexed or _second(answer) not in recorded]
    originals = {answer.digest: answer for answer in held if answer.digest and not answer.is_revisit}
    recent = [_completed(answer, originals.get(answer.digest or "")) for answer in held if answer.at >= since]
    # From http to https, say. The answer for that spelling tells how it ended.
    endings = {answer.url: answer.at for answer in sorted(recent, key=_second) if not _leads_somewhere(answer)}
    return [
        answer
        for answer in recent
        if not _leads_somewhere(answer) or not any(url != answer.url and at >= answer.at for url, at in endings.items())
    ]


def _completed(answer: Answer, original: Answer | None) -> Answer:
    if not answer.is_revisit or original is None or answer.status not in (None, original.status):
        return answer
    return original._replace(url=answer.url, at=answer.at, location=answer.location or original.location)


def _second(answer: Answer) -> datetime:
    return answer.at.replace(microsecond=0)
