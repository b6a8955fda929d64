"""Gives every parser damaged inputs. Each must end in a result or a GroundswellError."""

import bz2
import gzip
import json
import lzma
import math
import traceback
import zlib
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import brotli
import polars as pl
import zstandard

from groundswell.config import load_settings
from groundswell.curation.archives.answers import page_key
from groundswell.curation.archives.crawl_files import answers_in
from groundswell.curation.archives.timemaps import links_in
from groundswell.curation.review.sheets import filled_rows
from groundswell.errors import GroundswellError
from groundswell.ingest.batch import Reading
from groundswell.ingest.entities.dumps import read_dump
from groundswell.ingest.files import find_files
from groundswell.ingest.spool import KINDS, read_batches
from groundswell.net.robots import Robots
from groundswell.pages.reading import read_content
from groundswell.sources.feed.discovery import feed_urls
from groundswell.sources.feed.records import read_feed
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.refind.result_files import read_results
from groundswell.stages.seeds.link_lists import read_links
from groundswell.text.dates import parse_date, parse_times
from groundswell.text.queries.query import checked_query
from groundswell.text.urls.crawl import crawl_url
from groundswell.text.urls.keys import url_key
from groundswell.warc.bodies import dechunked, decompressed
from support import valid_inputs as valid
from support.capped import cpu_limit
from support.mutations import by_line, damaged, json_damaged

settings = cache(load_settings)


def storable(frame):
    """Native readers can let through text that is not UTF-8, and times that Python cannot hold."""
    frame.to_arrow().validate(full=True)
    return len(frame.rows())


def ingested(path):
    readings = [Reading(file, settings(), {}) for file in find_files([path]).files]
    batches = [batch for reading in readings for batch in read_batches(reading)]
    for frame in (getattr(batch, kind) for batch in batches for kind in KINDS):
        if frame is not None and frame.height:
            storable(frame)
    return sum(batch.posts.height for batch in batches if batch.posts is not None)


def text(path):
    """As the command line hands it over."""
    return path.read_bytes().decode(errors="surrogateescape")


def times(path):
    written = path.read_bytes().decode(errors="replace").split("\n")
    return parse_times(pl.Series(written), "Europe/London", "dmy").count() and [*map(parse_date, written)]


def feed(path):
    return storable(read_feed(path.read_bytes(), valid.URL, "", datetime(2027, 2, 1, tzinfo=UTC)).harvest.posts)


def page(path):
    content = read_content(path.read_bytes(), "text/html", valid.URL)
    return f"{content.title}{content.text}{content.author}{''.join(content.tags or ())}".encode() and content.text


def robots(path):
    rules = Robots(path.read_bytes())
    assert 0 <= rules.crawl_delay < math.inf
    return not rules.allows("https://news.example/a/b")


def urls(path):
    return [(url_key(url), page_key(url)) for url in map(crawl_url, text(path).split("\n")) if url]


def answers(path):
    return list(answers_in(path, {page_key(valid.URL): None}, []))


def body(encoding):
    return lambda path: decompressed(path.read_bytes(), encoding, 1 << 20)


def sheet(path):
    return filled_rows(path, settings())


def results(path):
    return storable(read_results([path], settings(), {}, lambda _: None))


def link_list(path):
    return storable(read_links(path, settings(), {}, lambda _: None))


def dump(path):
    return sum(storable(block) for _, block in read_dump(path))


def member_damaged(members, random):
    name = random.choice([*members, *list(members)[-1:] * 4])
    return members | {name: damaged(members[name], random)}


class Parser(NamedTuple):
    read: Callable[[Path], Any]
    """Gives something true for the valid sample."""
    sample: Any
    damage: Callable = damaged
    pack: Callable[[Any], bytes] = bytes
    share: float = 1
    """Of a round's cases. Quick parsers get more."""


def packed(read, pack, sample=valid.CSV):
    return Parser(read, pack(sample))


gzipped = partial(gzip.compress, mtime=0)
json_lines = partial(Parser, ingested, damage=by_line(json_damaged))
quick = partial(Parser, share=10)

# By the name of the file that each is given.
PARSERS = {
    "posts.csv": Parser(ingested, valid.CSV),
    "posts.tsv": Parser(ingested, valid.CSV.replace(b",", b"\t").replace(b'"', b"").replace(b"\nnow", b"")),
    "utf-16.csv": Parser(ingested, valid.CSV.decode().encode("utf-16"), share=0.5),
    "posts.jsonl": json_lines(valid.lines(valid.POST)),
    "regular.jsonl": Parser(ingested, valid.lines(valid.POST), by_line(json_damaged, 1)),
    "array.json": Parser(ingested, valid.lines([valid.POST] * 2), json_damaged),
    "wrapped.json": Parser(ingested, json.dumps({"data": [valid.POST]}, indent=1).encode(), json_damaged),
    "frame.json": Parser(ingested, valid.lines({"date": {"0": valid.AT}, "text": {"0": "Flood"}}), json_damaged),
    "posts.parquet": Parser(ingested, valid.PARQUET, share=2),
    "posts.csv.gz": packed(ingested, gzipped),
    "posts.csv.bz2": packed(ingested, bz2.compress),
    "posts.csv.xz": packed(ingested, lzma.compress),
    "posts.csv.zst": packed(ingested, zstandard.compress),
    "posts.zip": Parser(ingested, valid.zipped({"é/posts.csv": valid.CSV}), share=2),
    "times": Parser(times, valid.TIMES, by_line(damaged, 100), share=0.2),
    "twitter-1.jsonl": json_lines(valid.TWEETS),
    "twitter-2.jsonl": json_lines(valid.TWEET_PAGE),
    "twitter.json": Parser(ingested, b"[\n" + valid.TWEETS.strip().replace(b"\n", b",\n") + b"]", json_damaged),
    "jetstream.jsonl": json_lines(valid.JETSTREAM),
    "bluesky.jsonl": json_lines(valid.BLUESKY),
    "mastodon.jsonl": json_lines(valid.MASTODON),
    "reddit.jsonl": json_lines(valid.REDDIT),
    "hacker-news.jsonl": json_lines(valid.HACKER_NEWS),
    "telegram.json": Parser(ingested, valid.TELEGRAM, json_damaged, share=0.5),
    "gkg.csv": Parser(ingested, valid.GKG, by_line(damaged)),
    "saved.rss": Parser(ingested, valid.RSS),
    "feed.rss": Parser(feed, valid.RSS),
    "feed.atom": Parser(feed, valid.ATOM),
    "feed.json": Parser(feed, valid.JSON_FEED, json_damaged),
    "feeds.opml": quick(feed_urls, valid.OPML),
    "crawl.warc": Parser(ingested, valid.WARC),
    "crawl.warc.gz": packed(ingested, gzipped, valid.WARC),
    "crawl.warc.zst": packed(ingested, zstandard.compress, valid.WARC),
    "crawl.arc": Parser(ingested, valid.ARC),
    "crawl.wacz": Parser(ingested, valid.zipped({"archive/a.warc": valid.WARC})),
    "body.gz": quick(body("gzip"), gzipped(valid.HTML) * 2),
    "body.deflate": quick(body("deflate"), zlib.compress(valid.HTML)),
    "body.br": quick(body("br"), brotli.compress(valid.HTML)),
    "body.zst": quick(body("zstd"), zstandard.compress(valid.HTML)),
    "body.chunks": quick(lambda path: dechunked(path.read_bytes()), b"3;a=b\r\nabc\r\n2\r\nde\r\n0\r\n\r\n"),
    "page.html": Parser(page, valid.HTML, share=3),
    "page.pdf": Parser(page, valid.PDF, share=3),
    "robots.txt": quick(robots, valid.ROBOTS),
    "urls": Parser(urls, valid.URLS, by_line(damaged, 40)),
    "area.geojson": Parser(lambda path: Area.of(path.read_bytes()).centre(), valid.GEOJSON, json_damaged, share=5),
    "query": Parser(lambda path: checked_query(text(path)), valid.QUERY),
    "sheet.csv": Parser(sheet, valid.SHEET),
    "sheet.xlsx": Parser(sheet, valid.XLSX, member_damaged, valid.zipped, share=0.5),
    "sheet.ods": Parser(sheet, valid.ODS, member_damaged, valid.zipped, share=0.5),
    "page.sql": Parser(dump, valid.SQL_DUMP, share=2),
    "titles": Parser(dump, valid.TITLES),
    "index.cdx": quick(answers, valid.CDX),
    "index.cdxj": quick(answers, valid.CDXJ),
    "index.jsonl": Parser(answers, valid.CDXJ.splitlines()[0], by_line(json_damaged), share=3),
    "captured.warc": Parser(answers, valid.WARC, share=5),
    "captured.warc.gz": Parser(answers, gzipped(valid.WARC), share=3),
    "captured.wacz": Parser(answers, valid.zipped({"archive/a.warc": valid.WARC}), share=5),
    "timemap": quick(lambda path: links_in(text(path)), valid.TIMEMAP),
    "links.csv": Parser(link_list, valid.RESULTS, share=0.5),
    "results.csv": Parser(results, valid.RESULTS),
    "results.jsonl": Parser(results, valid.RESULT_LINES, by_line(json_damaged, 1)),
}


def faults(name, folder, seeds):
    """One line for each distinct fault. The input of a case that ends the process is left in `folder`, under `name`."""
    parser, path, found = PARSERS[name], folder / name, {}
    path.write_bytes(parser.pack(parser.sample))
    assert parser.read(path), "the valid sample gave nothing"
    for seed in seeds:
        path.write_bytes(parser.pack(parser.damage(parser.sample, Random(f"{name} {seed}"))))
        try:
            with cpu_limit(10):
                parser.read(path)
        except GroundswellError:
            pass
        except BaseException as error:  # A panic in Rust is no Exception.
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "/groundswell/" in frame.filename] or frames[:2]
            place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}"
            kept = path.rename(folder / f"{seed}-{name}")
            found.setdefault((type(error), place), f"{kept}: {place}: {ascii(error)[:200]}")
    return list(found.values())
