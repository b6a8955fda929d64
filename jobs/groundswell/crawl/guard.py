"""Keeps forgotten authors out of what a crawl archives and stores."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from groundswell.lake import Lake
from groundswell.lake.forgotten import Forgotten
from groundswell.lake.posts import STAND_IN
from groundswell.net import FetchError, Request
from groundswell.sources.base import Page, Source, Steps
from groundswell.sources.records.erasing import SUBJECTS, IsErased, Read, Subject, checked_without, subjects_in
from groundswell.sources.records.harvest import Harvest

FORGOTTEN = "posts withheld because their authors are forgotten"


@dataclass(frozen=True)
class Guard:
    forgotten: Forgotten

    @classmethod
    def of(cls, lake: Lake) -> "Guard":
        return cls(Forgotten.of(lake))

    def scrubbing(self, steps: Steps) -> Steps:
        """The same steps, with requests whose answers lose those authors before the client archives them."""
        try:
            step = next(steps)
            while True:
                if self.forgotten and isinstance(step, Request):
                    step = replace(step, scrub=partial(self._scrub, step.scrub))
                try:
                    answer = yield step
                except FetchError as error:
                    step = steps.throw(error)
                else:
                    step = steps.send(answer)
        except StopIteration:
            return

    def admitted(self, harvest: Harvest, page: Page, source: Source[Any]) -> tuple[Harvest, Page]:
        """A page and its harvest without them."""
        if not self.forgotten:
            return harvest, page
        posts = harvest.posts
        is_theirs = self.forgotten.names(posts["author"], posts["source"])
        skipped = harvest.skipped + Counter({FORGOTTEN: int(is_theirs.sum())})
        harvest = replace(harvest, posts=posts.filter(~is_theirs), skipped=skipped)
        names, parents = set(posts["author"].filter(is_theirs)), self._theirs(posts_in(page.context))
        body, answered = page.body, posts["reply_to"]
        if body and not page.location and (names or self.forgotten.owns(answered).any()):
            body = self._without_them(body, lambda body: source.read(body, page.context)) or None
        return harvest, replace(page, body=body, context=context_without(page.context, names, parents.__contains__))

    def _scrub(self, earlier: Callable[[bytes], bytes | None] | None, body: bytes) -> bytes | None:
        kept = earlier(body) if earlier else body
        return kept and self._without_them(kept)

    def _without_them(self, body: bytes, read: Read | None = None) -> bytes | None:
        theirs = self._theirs(subjects_in(body, read))
        return checked_without(body, theirs.__contains__, read) if theirs else body

    def _theirs(self, subjects: list[Subject]) -> set[Subject]:
        named = pl.DataFrame(subjects, SUBJECTS, orient="row")
        is_theirs = self.forgotten.names(named["author"], named["source"]) | self.forgotten.owns(named["id"])
        return set(map(Subject._make, named.filter(is_theirs).rows()))


def posts_in(context: Mapping[str, Any]) -> list[Subject]:
    """A page's context may hold the ids of other posts, such as those that its replies answer."""
    facts = [fact for value in context.values() if isinstance(value, dict) for fact in value.values()]
    return [Subject(id=fact) for fact in facts if isinstance(fact, str)]


def context_without(context: Mapping[str, Any], authors: set[str | None], is_erased: IsErased) -> dict[str, Any]:
    """It may also hold facts by author, such as their audiences."""

    def kept(facts: dict[str, Any]) -> dict[str, Any]:
        return {
            name: STAND_IN if isinstance(fact, str) and is_erased(Subject(id=fact)) else fact
            for name, fact in facts.items()
            if name not in authors
        }

    return {key: kept(value) if isinstance(value, dict) else value for key, value in context.items()}
