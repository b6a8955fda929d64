"""Packs the responses that were fetched for a night's seeds as WACZ 1.1.1."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import polars as pl

from groundswell.curation.exports.matrix import Facts
from groundswell.errors import InputError
from groundswell.lake import Lake
from groundswell.lake.delta import StoreTable
from groundswell.paths import LakePath
from groundswell.text.spreadsheets import TIME_FORMAT
from groundswell.text.urls.personal import are_personal
from groundswell.warc.reader import Record, read_records
from groundswell.warc.writer import digest_of

LOCATION = ("warc_file", "warc_offset", "warc_length")
WARC_NAME = "pages.warc.gz"


def with_captures(lake: Lake, rows: pl.DataFrame) -> pl.DataFrame:
    """Adds where each listed seed's newest response is. A social post's page names its author and all who replied."""
    is_wanted = (pl.col("status") == "listed") & ~pl.col("is_personal")
    urls = rows.filter(is_wanted)["url"].implode()
    pages = StoreTable(lake, "pages").scan()
    own = pages.filter(pl.col("warc_file").str.starts_with("warc/"), status=200)
    found = pl.concat(
        own.filter(pl.col(name).is_in(urls)).select("checked_at", "final_url", *LOCATION, url=name)
        for name in ("url", "final_url")
    ).collect()
    found = found.filter(~are_personal(found["final_url"]))
    newest = found.sort("checked_at", *LOCATION).unique("url", keep="last").drop("checked_at", "final_url")
    located = rows.join(newest, on="url", how="left", maintain_order="left")
    return located.with_columns(pl.when(is_wanted).then(name).alias(name) for name in LOCATION)


def write_wacz(path: LakePath, lake: Lake, seeds: pl.DataFrame, facts: Facts) -> int:
    """Returns the number of pages. With none, it leaves no file."""
    index: list[str] = []
    pages: list[dict[str, Any]] = []

    def warc() -> Iterator[bytes]:
        offset = 0
        for content, record, title in _responses(lake, seeds):
            index.append(_index_line(record, offset, len(content)))
            page = {"id": str(len(pages) + 1), "url": record.url, "ts": f"{record.fetched_at:{TIME_FORMAT}}"}
            pages.append(page | ({"title": title} if title else {}))
            offset += len(content)
            yield content

    with zipfile.ZipFile(path, "w") as package:
        resources = [_add(package, f"archive/{WARC_NAME}", warc())]
        header = {"format": "json-pages-1.0", "id": "pages", "title": "Seeds"}
        resources += [
            _add(package, "indexes/index.cdx", (line.encode() for line in sorted(index))),
            _add(package, "pages/pages.jsonl", (f"{json.dumps(page)}\n".encode() for page in [header, *pages])),
        ]
        about = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": f"Seeds of {facts.stream}, {facts.night}",
            "created": f"{facts.created_at:{TIME_FORMAT}}",
            "software": facts.software,
            "resources": resources,
        }
        listing = _add(package, "datapackage.json", [json.dumps(about, indent=1).encode()])
        _add(package, "datapackage-digest.json", [json.dumps({key: listing[key] for key in ("path", "hash")}).encode()])
    if not pages:
        path.unlink()
    return len(pages)


def _responses(lake: Lake, seeds: pl.DataFrame) -> Iterator[tuple[bytes, Record, str | None]]:
    """Each record is a gzip member, so it is copied as it is. A lost or damaged one does not stop the night's lists."""
    captures = seeds.drop_nulls(LOCATION).unique(LOCATION, keep="first", maintain_order=True)
    for name, offset, length, title in captures.select(*LOCATION, "title").iter_rows():
        with suppress(FileNotFoundError, InputError), (lake.root / name).open("rb") as file:
            file.seek(offset)
            content = file.read(length)
            for record in list(read_records(io.BytesIO(content), name)):
                yield content, record, title


def _add(package: zipfile.ZipFile, name: str, pieces: Iterable[bytes]) -> dict[str, object]:
    """Not compressed, since replay tools read ranges of the package."""
    digest, member = hashlib.sha256(), zipfile.ZipInfo(name)
    member.external_attr = 0o644 << 16
    with package.open(member, "w", force_zip64=name.endswith(WARC_NAME)) as file:
        for piece in pieces:
            digest.update(piece)
            file.write(piece)
    return {"name": Path(name).name, "path": name, "hash": f"sha256:{digest.hexdigest()}", "bytes": member.file_size}


def _index_line(record: Record, offset: int, length: int) -> str:
    mime = record.headers.get("content-type", "").partition(";")[0].strip()
    digest = digest_of(record.payload or b"")
    place = {"offset": str(offset), "length": str(length), "filename": WARC_NAME}
    fields = {"url": record.url, "mime": mime, "status": str(record.status), "digest": digest, **place}
    return f"{surt(record.url)} {record.fetched_at:%Y%m%d%H%M%S} {json.dumps(fields)}\n"


def surt(url: str) -> str:
    """The key that replay tools look a URL up by."""
    parts = urlsplit(url.lower())
    host = ",".join(reversed(re.sub(r"^www\d*\.", "", parts.hostname or "").split(".")))
    port = f":{parts.port}" if parts.port else ""
    query = "&".join(sorted(parts.query.split("&"), key=lambda parameter: parameter.split("=", 1)))
    return f"{host}{port}){parts.path.removesuffix('/') or '/'}{'?' * bool(query)}{query}"
