"""Bluesky: new posts and deletions from Jetstream, and the rest from the public API."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

import polars as pl

from groundswell.net import Request
from groundswell.sources.base import Asking, Cursor, Heard, Listen, Page, Source, Steps, json_of, secret, unarchived
from groundswell.sources.bluesky import jetstream, records
from groundswell.sources.bluesky.options import Options
from groundswell.sources.bluesky.records import MICROSECONDS
from groundswell.sources.records.documents import scrubbed
from groundswell.sources.records.harvest import AUTHORS, OPTED_OUT, Harvest

EVENTS_A_PAGE, PAGE_SIZE, PROFILES_A_CALL, THREAD_DEPTH = 2000, 100, 25, 1000
REPLAY = timedelta(hours=36)
# One identifier that the API finds invalid would fail the call for all 25.
DID = re.compile(r"did:[a-z]+:[A-Za-z0-9._:%-]{0,250}[A-Za-z0-9._-]")

Audience = list[int | None]


class Bluesky(Source[Options]):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._audiences: dict[str, Audience | None] = {}
        """Each author's follower and followee counts, or None for one who opted out."""
        self._token: str | None = None

    def poll(self, lane: str, cursor: Cursor, now: datetime) -> Steps:
        tip = int(now.timestamp() * MICROSECONDS)
        # A time, unlike a sequence number, means the same on every Jetstream host and in both versions.
        position = cursor.get("time_us", tip - self.options.lookback // timedelta(microseconds=1))
        known_until = max(position, cursor.get("drained_us", 0))
        while True:
            listen = Listen(self._subscription(position), lambda event: _time_us(event, tip) >= tip, EVENTS_A_PAGE)
            heard: Heard = yield listen
            times = [time for event in heard.messages if (time := _time_us(event, tip))]
            # Jetstream moves a cursor that is too old forward, and version 1 does not say so.
            is_cut_off = times and times[0] > position and tip - known_until > REPLAY // timedelta(microseconds=1)
            lost = (_moment(known_until), _moment(times[0])) if is_cut_off else None
            position = max([position, *times])
            is_done = heard.is_drained or position >= tip
            known_until = max(position, tip) if is_done else max(position, known_until)
            page = yield from self._events_page(heard.messages, now)
            cursor = {"time_us": position, "drained_us": known_until}
            yield replace(page, cursor=cursor, complete_until=_moment(min(known_until, tip)), lost=lost)
            if is_done:
                return

    @staticmethod
    def read(body: bytes, context: Mapping[str, Any]) -> Harvest:
        if "audiences" not in context:
            return records.harvest([(1, body)]).since(context.get("since"))
        return records.with_audiences(jetstream.harvest(enumerate(body.split(b"\n"), 1)), context["audiences"])

    def search(self, query: str) -> Steps:
        request = self._call("feed.searchPosts", q=query, sort="latest")
        if self.options.handle:
            credentials = {"Authorization": f"Bearer {(yield from self._signed_in())}"}
            request = replace(
                request, url=f"{self.options.pds}/xrpc/app.bsky.feed.searchPosts", credentials=credentials
            )
        yield from self._paged(request)

    def thread(self, post_id: str) -> Steps:
        response = yield self._call("feed.getPostThread", uri=post_id, depth=THREAD_DEPTH, parentHeight=THREAD_DEPTH)
        if response.status != 400 or b"NotFound" not in response.body:
            yield Page.of(response.raise_for_status())

    def history(self, author: str, since: datetime | None) -> Steps:
        return self._paged(self._call("feed.getAuthorFeed", actor=author))

    def followers(self, author: str) -> Steps:
        return self._paged(unarchived(self._call("graph.getFollowers", actor=author)), "followers")

    def followees(self, author: str) -> Steps:
        return self._paged(unarchived(self._call("graph.getFollows", actor=author)), "follows")

    def _subscription(self, position: int) -> Request:
        is_v2 = "subscribeEvents" in self.options.jetstream
        collections, dids = ("collections", "dids") if is_v2 else ("wantedCollections", "wantedDids")
        wanted = {collections: [records.POST, records.PROFILE], dids: list(self.options.dids)}
        return Request(self.options.jetstream, {**wanted, "cursor": position})

    def _events_page(self, events: list[bytes], now: datetime) -> Asking[Page]:
        """An event does not say whether its author opted out, so nothing is kept before the profile is seen."""
        events = [event.replace(b"\n", b" ") for event in events]
        harvest = jetstream.harvest(enumerate(events))
        posts = harvest.posts
        if wanted := [language.lower() for language in self.options.languages]:
            posts = posts.filter(pl.col("language").str.to_lowercase().str.extract("^([a-z]+)").is_in(wanted))
        authors = posts["author"].drop_nulls().unique()
        yield from self._learn_audiences(authors)
        audiences = {did: audience for did in authors if (audience := self._audiences.get(did))}
        opted_out = [(records.SOURCE, did, now) for did in authors if did not in audiences]
        gone = pl.concat([harvest.gone_authors, pl.DataFrame(opted_out, AUTHORS, orient="row")])
        kept = [events[line] for line, did in posts.select("line", "author").iter_rows() if did in audiences]
        removals = Harvest(
            deleted=harvest.deleted,
            gone_authors=gone,
            rejects=harvest.rejects,
            skipped=Counter({OPTED_OUT: posts.height - len(kept)}),
        )
        return Page(b"\n".join(kept) or None, {"audiences": audiences}, removals=removals)

    def _learn_audiences(self, authors: Iterable[str]) -> Asking[None]:
        unknown = sorted(did for did in authors if did not in self._audiences and DID.fullmatch(did))
        for start in range(0, len(unknown), PROFILES_A_CALL):
            asked = unknown[start : start + PROFILES_A_CALL]
            response = yield unarchived(self._call("actor.getProfiles", actors=asked))
            # An account that is minutes old may have no profile yet, and so no wish to respect.
            learnt: dict[str, Audience | None] = {did: [None, None] for did in asked}
            for profile in json_of(response, dict)["profiles"]:
                counts = [profile.get("followersCount"), profile.get("followsCount")]
                learnt[profile["did"]] = None if records.is_withheld(profile) else counts
            self._audiences |= learnt

    def _paged(self, request: Request, accounts: str | None = None) -> Steps:
        """A short page is not the last. Only a missing or repeated cursor says that."""
        cursor = None
        while True:
            paging: dict[str, str | int] = {"limit": PAGE_SIZE, **({"cursor": cursor} if cursor else {})}
            response = yield replace(request, params={**request.params, **paging})
            answer = json_of(response, dict)
            following = answer.get("cursor") if answer.get("cursor") != cursor else None
            if not accounts:
                yield Page.of(response, cursor={"next": following})
            elif not records.is_withheld(answer.get("subject", {})):
                shown = [profile["did"] for profile in answer[accounts] if not records.is_withheld(profile)]
                yield Page(accounts=shown, cursor={"next": following})
            else:
                yield Page.opting_out(records.SOURCE, str(request.params["actor"]))
                return
            if not (cursor := following):
                return

    def _signed_in(self) -> Asking[str]:
        if not self._token:
            account = {"identifier": self.options.handle, "password": secret(self.options.password_env)}
            url, headers = (
                f"{self.options.pds}/xrpc/com.atproto.server.createSession",
                {"Content-Type": "application/json"},
            )
            response = yield Request(url, method="POST", data=json.dumps(account).encode(), headers=headers)
            self._token = str(json_of(response, dict)["accessJwt"])
        return self._token

    def _call(self, method: str, **params: str | int | list[str]) -> Request:
        scrub = partial(scrubbed, is_withheld=records.is_withheld)
        return Request(f"{self.options.api}/xrpc/app.bsky.{method}", params, scrub=scrub)


def _time_us(event: bytes, tip: int) -> int:
    """0 for a time that is far ahead, which would make the cursor skip."""
    time = jetstream.event_time_us(event)
    return time if 0 < time < tip + 3600 * MICROSECONDS else 0


def _moment(time_us: int) -> datetime:
    return datetime.fromtimestamp(time_us / MICROSECONDS, UTC)
