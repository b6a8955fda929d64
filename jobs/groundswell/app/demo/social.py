"""The part of Mastodon's API that the crawl uses, with its paging and its rate limit."""

import re
import time
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import UTC, datetime
from html import escape
from typing import Any

from groundswell.app.demo.replies import NOT_FOUND, NOTICE, Query, Reply, anchor, as_html, as_json, has_words
from groundswell.app.demo.world import SOCIAL, Account, Status, World

# Mastodon allows 300 requests in five minutes. A short period makes the crawl meet the limit, and not wait long.
ALLOWANCE, PERIOD_SECONDS = 50, 2
DEFAULT_PAGE, LARGEST_PAGE, ACCOUNTS_A_PAGE = 20, 40, 80
HASHTAG = re.compile(r"#(\w+)")


class SocialServer:
    def __init__(self, world: World) -> None:
        self._world = world
        self.requests_by_period: Counter[int] = Counter()
        self._index()

    def post_drafts(self) -> None:
        self._world.post_drafts(datetime.now(UTC))
        self._index()

    def _index(self) -> None:
        world = self._world
        self._by_id = {str(status.id): status for status in world.statuses}
        self._public = sorted((s for s in world.statuses if s.visibility == "public"), key=lambda s: -s.id)
        # Replies to other people are not on the public timeline. Only their thread shows them.
        self._timeline = [s for s in self._public if not s.parent or s.parent.author == s.author]
        self._replies: defaultdict[int, list[Status]] = defaultdict(list)
        for status in world.statuses:
            if status.parent:
                self._replies[status.parent.id].append(status)

    def answer(self, path: str, query: Query) -> Reply:
        if not path.startswith("/api/"):
            return self._web_page(path)
        period = int(time.time() // PERIOD_SECONDS)
        self.requests_by_period[period] += 1
        remaining = ALLOWANCE - self.requests_by_period[period]
        reply = self._api(path, query) if remaining >= 0 else as_json({"error": "Too many requests"}, 429)
        limits = {
            "X-RateLimit-Limit": str(ALLOWANCE),
            "X-RateLimit-Remaining": str(max(remaining, 0)),
            "X-RateLimit-Reset": datetime.fromtimestamp((period + 1) * PERIOD_SECONDS, UTC).isoformat(),
        }
        return replace(reply, headers=reply.headers | limits)

    def _api(self, path: str, query: Query) -> Reply:
        """Threads and histories are shown as if the crawl's account followed everyone, with posts it must not keep."""
        asked = {name: values[0] for name, values in query.items()}
        limit = min(int(asked.get("limit", DEFAULT_PAGE)), LARGEST_PAGE)
        match path.split("/")[2:]:
            case ["v1", "timelines", "public"]:
                return self._timeline_page(self._timeline, path, asked, limit)
            case ["v1", "timelines", "tag", name]:
                tagged = [status for status in self._timeline if name in status.text.lower()]
                return self._timeline_page(tagged, path, asked, limit)
            case ["v1", "accounts", "lookup"] if account := self._world.accounts.get(asked.get("acct", "")):
                return as_json(self._account(account))
            case ["v1", "accounts", handle, "statuses"] if handle in self._world.accounts:
                own = sorted((s for s in self._world.statuses if s.author.handle == handle), key=lambda s: -s.id)
                return self._timeline_page(own, path, asked, limit)
            case ["v1", "accounts", handle, "followers" | "following" as relation] if handle in self._world.accounts:
                return self._accounts_page(handle, relation, path, int(asked.get("max_id", 0)))
            case ["v2", "search"]:
                found = [s for s in self._public if s.author.is_indexable and has_words(s.text, asked.get("q", ""))]
                statuses = self._entities(found[int(asked.get("offset", 0)) :][:limit])
                return as_json({"accounts": [], "hashtags": [], "statuses": statuses})
            case ["v1", "statuses"]:
                return as_json(self._entities([self._by_id[n] for n in query.get("id[]", []) if n in self._by_id]))
            case ["v1", "statuses", number] if number in self._by_id:
                return as_json(self._entity(self._by_id[number]))
            case ["v1", "statuses", number, "context"] if status := self._by_id.get(number):
                ancestors, descendants = [status.parent] if status.parent else [], self._replies[status.id]
                return as_json({"ancestors": self._entities(ancestors), "descendants": self._entities(descendants)})
        return as_json({"error": "Record not found"}, 404)

    def _accounts_page(self, handle: str, relation: str, path: str, start: int) -> Reply:
        world = self._world
        pairs = world.follows if relation == "following" else ((second, first) for first, second in world.follows)
        listed = [] if world.accounts[handle].hides_follows else sorted(other for own, other in pairs if own == handle)
        end = start + ACCOUNTS_A_PAGE
        reply = as_json([self._account(world.accounts[other]) for other in listed[start:end]])
        link = f'<{world.url(SOCIAL, path)}?limit={ACCOUNTS_A_PAGE}&max_id={end}>; rel="next"'
        return replace(reply, headers={"Link": link}) if listed[end:] else reply

    def _timeline_page(self, timeline: list[Status], path: str, asked: dict[str, str], limit: int) -> Reply:
        after, before = int(asked.get("min_id", 0)), int(asked.get("max_id", 1 << 63))
        between = [status for status in timeline if after < status.id < before]
        page = between[-limit:] if "min_id" in asked else between[:limit]
        if not page:
            return as_json([])
        url = self._world.url(SOCIAL, f"{path}?limit={limit}")
        links = f'<{url}&max_id={page[-1].id}>; rel="next", <{url}&min_id={page[0].id}>; rel="prev"'
        return replace(as_json(self._entities(page)), headers={"Link": links})

    def _web_page(self, path: str) -> Reply:
        status = self._by_id.get(path.rpartition("/")[2])
        if not status or status.visibility != "public":
            return NOT_FOUND
        return as_html(f"Post by {status.author.handle}", self._content(status))

    def _entities(self, statuses: list[Status]) -> list[dict[str, Any]]:
        return [self._entity(status) for status in statuses]

    def _entity(self, status: Status) -> dict[str, Any]:
        return {
            "id": str(status.id),
            "uri": self._world.url(SOCIAL, f"/users/{status.author.handle}/statuses/{status.id}"),
            "url": self._world.status_url(status),
            "created_at": status.created_at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "account": self._account(status.author),
            "content": self._content(status),
            "visibility": status.visibility,
            "language": "en",
            "in_reply_to_id": status.parent and str(status.parent.id),
            "tags": [{"name": tag.lower()} for tag in HASHTAG.findall(status.text)],
            "replies_count": len(self._replies[status.id]),
            "reblogs_count": status.shares,
            "favourites_count": status.likes,
        }

    def _account(self, account: Account) -> dict[str, Any]:
        return {
            "id": account.handle,
            "acct": account.handle,
            "url": self._world.profile_url(account.handle),
            "note": NOTICE,
            "followers_count": account.followers,
            "following_count": account.following,
            "indexable": account.is_indexable,
            "hide_collections": account.hides_follows,
        }

    def _content(self, status: Status) -> str:
        tag = rf'<a href="{self._world.url(SOCIAL)}/tags/\1" class="mention hashtag" rel="tag">#<span>\1</span></a>'
        link = f" {anchor(status.link, status.link)}" if status.link else ""
        return f"<p>{HASHTAG.sub(tag, escape(status.text, quote=False))}{link}</p>"
