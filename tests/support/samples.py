"""Small files of each kind that a user might bring, about the simulated world's flood."""

import gzip
import json
import shutil
from datetime import timedelta
from fnmatch import fnmatch
from pathlib import Path

import polars as pl

from groundswell.text.spreadsheets import as_csv, as_ods
from support import wiki
from support.archives import PROSE, article, gzipped
from support.crawls import record

STREETS = ["Mill Lane", "Bridge Street", "Quay Road", "Church Walk", "Tanners Row", "Station Road"]


def last_posted(world):
    return world.end - timedelta(minutes=30)


def links_of(world):
    return [world.page_url(page) for page in world.events[0].pages if page.role == "good"]


def posts(world, path):
    texts = [f"River flood in Mockford has closed {street}" for street in STREETS]
    ids = [f"{path.name}-{number}" for number in range(len(texts))]
    rows = {"id": ids, "created_at": last_posted(world).isoformat(), "author": ["alice", *ids[1:]], "Message": texts}
    _write(pl.DataFrame(rows), path)


def nested_posts(world, path):
    path.write_text(json.dumps([{"Posted": last_posted(world).isoformat(), "body": {"plain": PROSE}}]))


def folder_of_posts(world, path):
    path.mkdir(exist_ok=True)
    posts(world, path / "dump.jsonl")


def links(world, path):
    urls = links_of(world)
    _write(pl.DataFrame({"url": urls, "likes": range(len(urls)), "author_location": "Flint, MI"}), path)


def list_of_links(world, path):
    path.write_text("\n".join(links_of(world)))


def search_rows(world):
    """Six days of results, each of which replaces one link of the day before."""
    return pl.DataFrame(
        {
            "date": (world.end - timedelta(days=6 - day)).date(),
            "rank": rank,
            "url": f"https://news.example/{day + rank}",
        }
        for day in range(6)
        for rank in range(1, 5)
    )


def search_results(world, path):
    _write(search_rows(world), path)


def ratings(_, path):
    voices = pl.read_parquet("lake/tables/voices/**/*flood*.parquet").unique("author", maintain_order=True)
    voices.select("author", rating="n_posts").head(40).write_csv(path)


def decisions(world, path):
    rows = pl.DataFrame({"url": links_of(world)[:1], "decision": "reject"})
    path.write_bytes(as_ods(rows) if path.suffix == ".ods" else as_csv(rows))


def area(_, path):
    path.write_text(json.dumps({"type": "Polygon", "coordinates": [[[3, 6], [4, 6], [4, 7], [3, 7], [3, 6]]]}))


def warc(world, path):
    """A crawl that missed the first of the flood's pages."""
    pages = {world.page_url(page): article(page.title, page.text) for page in world.events[0].pages}
    path.write_bytes(gzipped(record(url, body=pages[url]) for url in links_of(world)[1:]))


def folder_of_warcs(world, path):
    path.mkdir(exist_ok=True)
    warc(world, path / "crawl.warc.gz")


def arc(world, path):
    version = "1 0 Test\nURL IP-address Archive-date Content-type Archive-length\n\n"
    page = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{article()}"
    entries = [("filedesc://old.arc", "text/plain", version), ("http://news.example/old", "text/html", page)]
    when = f"{last_posted(world):%Y%m%d%H%M%S}"
    path.write_bytes(
        gzipped(f"{url} 0.0.0.0 {when} {kind} {len(body)}\n{body}\n".encode() for url, kind, body in entries)
    )


def wacz(_, path):
    shutil.copy("lake/exports/latest/pages.wacz", path)


def wiki_dump(_, path):
    pages, redirects = wiki.wiki(path.parent, ["Quay Road", "Mockford"], [("The Quay", "Quay Road")])
    (pages if "page" in path.name else redirects).replace(path)


# The first pattern that fits a name decides what the file holds.
SAMPLES = {
    "links.*": links,
    "results.*": search_results,
    "ratings.csv": ratings,
    "decisions.csv": decisions,
    "*.ods": decisions,
    "*.txt": list_of_links,
    "*.geojson": area,
    "*.warc.gz": warc,
    "*.arc.gz": arc,
    "*.wacz": wacz,
    "*.sql.gz": wiki_dump,
    "*.json": nested_posts,
    "*.csv*": posts,
    "*.jsonl*": posts,
    "crawl*/": folder_of_warcs,
    "*/": folder_of_posts,
}


def provide(world, name):
    """Writes a sample in the working folder if `name` is that of one. Returns the name, with any `*` filled in."""
    write = next((write for pattern, write in SAMPLES.items() if fnmatch(name, pattern)), None)
    if write is None or "/" in name.rstrip("/") or " " in name:
        return name
    name = name.replace("*", "latest")
    write(world, Path(name))
    return name


def _write(rows, path):
    data = (rows.write_ndjson() if ".jsonl" in path.suffixes else rows.write_csv()).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
