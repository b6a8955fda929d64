"""Builds the world from words.yaml. One seed gives one world, whose clock is set so that it always ends at 21:00."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from importlib.resources import files
from random import Random
from typing import Any

import yaml

from groundswell.app.demo.world import SHORTENER, Account, Draft, Event, Page, Site, Status, World

Words = dict[str, Any]
HOUR = timedelta(hours=1)
HOURS, LAST_HOUR_OF_DAY = 48, 21
PEOPLE = 900
INNERMOST_CHOICE = re.compile(r"\{([^{}]*)\}")
TRACKING = ("?utm_source=social&utm_medium=share", "?fbclid=SIMULATED")
SHARE_WITH_LINKS = 0.35
EYEWITNESS, OPTED_OUT, HIDING_FOLLOWS = "sim_eyewitness", "sim_opted_out", "sim_spammer"
FOLLOWEES_EACH, SHARE_FOLLOWING_EYEWITNESS = 8, 0.5


def create_world(end: datetime, port: int, seed: int = 1) -> World:
    words = yaml.safe_load(files(__package__).joinpath("words.yaml").read_text(encoding="utf-8"))
    sites = {name: Site(name, **traits) for name, traits in words["sites"].items()}
    creator = _Creator(World(port, end - HOURS * HOUR, end, sites), words, Random(seed))
    creator.add_everyday_life()
    for name, noise in words["noise"].items():
        creator.add_noise(name, noise)
    for event in words["events"]:
        creator.add_event(event)
    creator.add_follows()
    for event, told in zip(creator.world.events, words["events"], strict=True):
        if "eyewitness" in told:
            creator.add_eyewitness(event, told["eyewitness"])
    return creator.world


class _Creator:
    def __init__(self, world: World, words: Words, random: Random) -> None:
        self.world, self._words, self._random = world, words, random
        self._people = [self._account(f"sim_{number:03}") for number in range(PEOPLE)]

    def add_everyday_life(self) -> None:
        counts = [self._words["rhythm"][(LAST_HOUR_OF_DAY - ago) % 24] for ago in range(HOURS, 0, -1)]
        for time in self._times(self.world.start, counts):
            self._post(time, self._fill(*self._words["chatter"]), "chatter")
        for page in self._words["everyday_pages"]:
            published_at = self.world.end - page.pop("hours_ago") * HOUR
            self._publish(Page(**page, published_at=published_at, role="everyday"), "chatter")

    def add_noise(self, name: str, noise: Words) -> None:
        for hours_ago in noise["hours_ago"]:
            for time in self._times(self.world.end - hours_ago * HOUR, noise["posts"]):
                self._post(time, self._fill(noise["text"]), name, by=noise.get("author"))

    def add_event(self, words: Words) -> None:
        start = self.world.end - words["hours_ago"] * HOUR
        pages = [Page(published_at=start + page.pop("after") * HOUR, **page) for page in words["pages"]]
        event = Event(words["name"], words["town"], start, pages, words.get("encyclopedia"))
        self.world.events.append(event)
        for page in pages:
            self._publish(page, event.name)
        # Each page that people share is shared at least once, whatever the seed.
        for page in pages:
            if page.shares:
                self._share(page.published_at + HOUR / 6, words, self._disguised(page))
        for time in self._times(start, words["posts"]):
            known = [page for page in pages if page.shares and page.published_at < time]
            if known and self._random.random() < SHARE_WITH_LINKS:
                [page] = self._random.choices(known, [page.shares for page in known])
                self._share(time, words, self._disguised(page))
            else:
                self._post(time, self._fill(*words["reports"]), event.name)
        if "thread" in words:
            self._add_thread(event, words)

    def add_follows(self) -> None:
        handles = list(self.world.accounts)
        for handle in handles:
            followed = self._random.sample(handles, FOLLOWEES_EACH)
            self.world.follows |= {(handle, other) for other in followed if other != handle}

    def add_eyewitness(self, event: Event, words: Words) -> None:
        """Early reports that the town follows, and later posts that no search for the event would find."""
        for report in words["reports"]:
            self._post(event.start + report["after"] * HOUR, report["text"], event.name, EYEWITNESS)
        concerned = {status.author.handle for status in self.world.statuses if status.about == event.name}
        for handle in sorted(concerned - {EYEWITNESS}):
            if handle in (OPTED_OUT, HIDING_FOLLOWS) or self._random.random() < SHARE_FOLLOWING_EYEWITNESS:
                self.world.follows.add((handle, EYEWITNESS))
        for post in words["later"]:
            pages = [Page(published_at=self.world.end, **post["page"])] if "page" in post else []
            self.world.pages += pages
            event.pages.extend(pages)
            about, link = post.get("about", event.name), next(map(self.world.page_url, pages), None)
            draft = Draft(self._account(EYEWITNESS), post["text"], about, link, post.get("visibility", "public"))
            self.world.drafts.append(draft)

    def _add_thread(self, event: Event, words: Words) -> None:
        """An eyewitness's post, its replies, and others linking to it."""
        links = {page.site: self.world.page_url(page) for page in event.pages}
        thread: list[Status] = []
        for number, post in enumerate(words["thread"]):
            time, parent = event.start + HOUR + number * HOUR / 10, next(iter(thread), None)
            link, visibility = links.get(post.get("link")), post.get("visibility", "public")
            thread.append(self._post(time, post["text"], event.name, post["by"], link, parent, visibility))
        for time in self._times(event.start + 2 * HOUR, [2, 1]):
            self._share(time, words, self.world.status_url(thread[0]))

    def _publish(self, page: Page, about: str) -> None:
        self.world.pages.append(page)
        site, link = self.world.sites[page.site], self.world.page_url(page)
        if page.role == "spam":
            for time in self._times(page.published_at, [3, 3, 3]):
                self._post(time, page.title, about, "sim_spammer", link)
        elif site.followers and page.text:
            self.world.accounts.setdefault(site.handle, Account(site.handle, site.followers, following=50))
            self._post(page.published_at + HOUR / 60, page.title, about, site.handle, link)

    def _share(self, time: datetime, event: Words, link: str) -> None:
        self._post(time, f"{self._fill('{sharing}')} {self._fill(*event['called'])}", event["name"], link=link)

    def _disguised(self, page: Page) -> str:
        """The page's address as people post it: plain, with tracking parameters, or shortened."""
        url = self.world.page_url(page) + self._random.choice(("", "", *TRACKING))
        if self._random.random() < 0.75:
            return url
        path = f"/{self._random.getrandbits(24):06x}"
        self.world.short_links[path] = url
        return self.world.url(SHORTENER, path)

    def _post(
        self,
        time: datetime,
        text: str,
        about: str,
        by: str | None = None,
        link: str | None = None,
        parent: Status | None = None,
        visibility: str = "public",
    ) -> Status:
        author = self._account(by) if by else self._random.choice(self._people)
        likes = int(self._random.expovariate(4 / author.followers**0.5))
        number = self.world.next_id(time)
        text = text[0].upper() + text[1:]
        status = Status(number, time, author, text, about, link, parent, visibility, likes, likes // 3)
        self.world.statuses.append(status)
        return status

    def _account(self, handle: str) -> Account:
        followers, following = (1 + int(self._random.lognormvariate(5, spread)) for spread in (1.2, 0.6))
        account = Account(handle, followers, following, handle != OPTED_OUT, hides_follows=handle == HIDING_FOLLOWS)
        return self.world.accounts.setdefault(handle, account)

    def _times(self, start: datetime, counts: list[int]) -> Iterator[datetime]:
        for hour, count in enumerate(counts):
            for _ in range(count):
                yield start + hour * HOUR + timedelta(seconds=self._random.randrange(3600))

    def _fill(self, *templates: str) -> str:
        def choose(match: re.Match[str]) -> str:
            return self._random.choice(match[1].split("|") if "|" in match[1] else self._words["lists"][match[1]])

        text = self._random.choice(templates)
        while INNERMOST_CHOICE.search(text):
            text = INNERMOST_CHOICE.sub(choose, text)
        return " ".join(text.split())
