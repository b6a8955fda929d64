"""Decides what of an exchange is kept, and in which WARC folder."""

import aiohttp

from groundswell.config.net import NetSettings
from groundswell.config.section import checked_name
from groundswell.lake import Lake
from groundswell.net.hops import Hop
from groundswell.net.messages import Request, Response
from groundswell.net.transport import user_agent
from groundswell.paths import LakePath
from groundswell.warc.writer import Capture, Exchange, WarcWriter


def api_folder(lake: Lake, source: str) -> LakePath:
    """Where a source's responses are. Its files sort by the time they were begun."""
    return lake.folder("warc", "api") / f"source={checked_name(source)}"


class Archive:
    def __init__(self, settings: NetSettings, lake: Lake) -> None:
        self._settings, self._lake = settings, lake
        self._writers: dict[str | None, WarcWriter] = {}

    def writer(self, request: Request) -> WarcWriter:
        source = request.source if request.kind == "api" else None
        if source not in self._writers:
            folder = self._lake.folder("warc", "pages") if source is None else api_folder(self._lake, source)
            size, software = int(self._settings.warc_file_mb * 1e6), user_agent(self._settings.contact)
            self._writers[source] = WarcWriter(self._lake.root, folder, size, software)
        return self._writers[source]

    def keep(self, hop: Hop, answer: aiohttp.ClientResponse, sent_body: bytes, response: Response) -> Capture | None:
        """The body is stored as it was sent, still compressed, unless something had to be taken out of it."""
        request = hop.request
        if not request.is_archived:
            return None
        body = request.scrub(response.body) if request.scrub and response.is_success else response.body
        if body is None:
            return None
        body = hop.secrets.body(body)
        payload, stale = sent_body, {"transfer-encoding", "content-length"}
        if body != response.body:
            payload, stale = body, {*stale, "content-encoding"}
        headers = [field for field in hop.secrets.headers(answer.headers.items()) if field[0].lower() not in stale]
        exchange = Exchange(
            url=hop.shown,
            fetched_at=response.fetched_at,
            request_line=f"GET {hop.secrets.text(hop.url.raw_path_qs)} HTTP/1.1",
            request_headers=hop.secrets.headers(answer.request_info.headers.items()),
            status=response.status,
            reason=hop.secrets.text(answer.reason or ""),
            headers=headers if response.status == 304 else [*headers, ("Content-Length", str(len(payload)))],
            payload=payload,
        )
        is_revisit = request.earlier and request.earlier.url == hop.shown and response.status in (200, 304)
        return self.writer(request).write_exchange(exchange, request.earlier if is_revisit else None)

    def flush(self) -> None:
        for writer in self._writers.values():
            writer.flush()

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()
