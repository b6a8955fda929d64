"""GDELT's Global Knowledge Graph, which appears as a file every quarter of an hour."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from groundswell.net import FetchError, Request
from groundswell.sources.base import Cursor, Page, Source, Steps, unarchived
from groundswell.sources.gdelt import records
from groundswell.sources.gdelt.options import Options
from groundswell.sources.records.harvest import Harvest

INTERVAL = 900
# A file is announced before it can be fetched. One that is still missing after this long never appears.
PATIENCE = 3600
LARGEST_FILE = 1 << 30
FILE_NAMES = {
    "english": ("lastupdate.txt", "gkg.csv.zip"),
    "translated": ("lastupdate-translation.txt", "translation.gkg.csv.zip"),
}


class Gdelt(Source[Options]):
    def lanes(self) -> Sequence[str]:
        return self.options.editions

    def poll(self, lane: str, cursor: Cursor, now: datetime) -> Steps:
        listing, suffix = FILE_NAMES[lane]
        response = yield unarchived(Request(f"{self.options.server}/{listing}"))
        if not (announced := re.search(rb"(\d{14})\." + suffix.encode(), response.raise_for_status().body)):
            raise FetchError(response.url, "it names no GKG file")
        latest = int(records.stamp_seconds(announced[1].decode()))
        first = min(latest, int((now - self.options.lookback).timestamp()) // INTERVAL * INTERVAL)
        for stamp in range(cursor.get("next", first), latest + 1, INTERVAL):
            moment = datetime.fromtimestamp(stamp, UTC)
            response = yield Request(f"{self.options.server}/{moment:%Y%m%d%H%M%S}.{suffix}")
            reached: dict[str, Any] = {"cursor": {"next": stamp + INTERVAL}, "complete_until": min(moment, now)}
            if response.status != 404 and _is_sound(response.raise_for_status().body):
                yield Page.of(response, **reached)
            elif latest - stamp >= PATIENCE:
                yield Page(lost=(datetime.fromtimestamp(stamp - INTERVAL, UTC), moment), **reached)
            else:
                return

    @staticmethod
    def read(body: bytes, context: Mapping[str, Any]) -> Harvest:
        with zipfile.ZipFile(io.BytesIO(body)) as archive, archive.open(archive.infolist()[0]) as rows:
            return records.harvest(enumerate(rows, 1))


def _is_sound(body: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            sizes = [member.file_size for member in archive.infolist()]
            return bool(sizes) and sum(sizes) <= LARGEST_FILE and not archive.testzip()
    except (zipfile.BadZipFile, zlib.error, EOFError):
        return False
