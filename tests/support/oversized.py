"""Inputs past each stated limit. Most stand for gigabytes, and are made by repeating a compressed piece."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import brotli
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

from groundswell.errors import GroundswellError
from groundswell.ingest.batch import Reading
from groundswell.ingest.files import find_files
from groundswell.ingest.spool import read_batches
from groundswell.pages.reading import read_content
from support import fuzzing
from support import valid_inputs as valid
from support.archives import response_record
from support.capped import cpu_limit, peak_bytes
from support.ingesting import read

MIB = 1 << 20
HEADER, TWEET = b"created_at,text\n", valid.TWEETS.splitlines()[0]
DEEP = b"[" * 100_000 + b"]" * 100_000
LINE, BOMB, NESTING, BODY = "longer than 16,777,216 characters", "300 times its size", "1,000 levels", "than 32 MB"


def ingested(path):
    found = read(path)
    return f"{found.posts.height} posts, {sorted({reason for _, reason in found.rejects})}"


def rejects(path):
    batches = read_batches(Reading(find_files([path]).files[0], fuzzing.settings(), {}))
    return "; ".join(f"{reason}: {detail}" for batch in batches for _, reason, detail in batch.rejects.rows())


def page(path):
    content = read_content(path.read_bytes(), "text/html", valid.URL)
    return content.error or content.text


def endless(start):
    """A line of 8 GiB that takes no room on disk."""

    def write(path):
        with path.open("wb") as file:
            file.write(start + b"a" * MIB)
            file.truncate(8 << 30)

    return write


def repeated(compress, start=HEADER, piece=b"\n"):
    return compress(start) + compress(piece * (8 * MIB)) * 500


def deflated(n_mib, piece=b" "):
    deflater = zlib.compressobj(wbits=-15)
    return (deflater.compress(piece * MIB) + deflater.flush(zlib.Z_FULL_FLUSH)) * n_mib + deflater.flush()


def zip_bomb(name, others=None, stated=2_000 * MIB):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        for other, content in ((others or {}) | {name: deflated(2_000)}).items():
            package.writestr(other, content)
        package.getinfo(name).compress_type, package.getinfo(name).file_size = zipfile.ZIP_DEFLATED, stated
    return file.getvalue()


def brotli_bomb():
    compressor = brotli.Compressor(quality=1)
    return b"".join(compressor.process(bytes(8 * MIB)) for _ in range(25)) + compressor.finish()


def archived(body, encoding="identity"):
    return response_record(valid.URL, body, f"Content-Type: text/html\r\nContent-Encoding: {encoding}")


def parquet_of_one_value(column=lambda texts: texts, **options):
    """Its first rows are short, and the long value of all the others is stored once."""
    texts = column(pa.DictionaryArray.from_arrays([0] * 100 + [1] * 1_900, ["a", "a " * (MIB // 2 + 1)]))
    file = io.BytesIO()
    table = pa.table({"created_at": [valid.AT] * len(texts), "text": texts})
    pq.write_table(table, file, dictionary_pagesize_limit=4 * MIB, compression="zstd", **options)
    return file.getvalue()


def pdf_drawing(stream, n_pages=100, as_form=False):
    packed = b"<< /Subtype /Form /Resources << /A 1 >> /Filter /FlateDecode /Length %d >>\nstream\n%s\nendstream"
    calls = b"/X Do\n" * 1_000
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [%s] >>" % b" ".join(b"%d 0 R" % (5 + n) for n in range(n_pages)),
        packed % (len(stream), stream),
        b"<< /Length %d >>\nstream\n%s\nendstream" % (len(calls), calls),
        *[b"<< /Type /Page /Contents %d 0 R /Resources << /XObject << /X 3 0 R >> >> >>" % (3 + as_form)] * n_pages,
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % numbered for numbered in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\nstartxref\n0\n%%EOF\n"


def feed_with(entities, title):
    return valid.RSS.replace(b'<!ENTITY town "Leeds">', entities).replace(b"&town;", title)


def laughs():
    nested = b"".join(b'<!ENTITY e%d "%s">\n' % (n + 1, b"&e%d;" % n * 10) for n in range(12))
    return feed_with(b'<!ENTITY e0 "ha">\n' + nested, b"&e12;")


def with_field(record, value):
    return b'%s\n%s,"more":%s}\n' % (record, record[:-1], value)


def status(content):
    return valid.lines(valid.records.status(valid.FIRST) | {"content": f"<p>Flood</p>{content}"})


def ods_repeated():
    content = valid.ODS["content.xml"].replace(
        b"<table:table-row>", b'<table:table-row table:number-rows-repeated="500000">'
    )
    return valid.ODS | {
        "content.xml": content.replace(
            b"<table:table-cell ", b'<table:table-cell table:number-columns-repeated="8000" '
        )
    }


class Case(NamedTuple):
    make: Callable[[], Any]
    """Gives the content, or a function that writes it."""
    outcome: str
    """Part of the refusal, or of what is read."""
    read: Callable = ingested


POST = valid.lines(valid.POST).strip()
CASES = {
    "endless-header.csv": Case(lambda: endless(b""), LINE),
    "endless.csv": Case(lambda: endless(HEADER), LINE),
    "endless.jsonl": Case(lambda: endless(POST + b"\n" + POST[:-2]), LINE),
    "endless.json": Case(lambda: endless(b'[{"text": "'), LINE),
    "endless-tweets.jsonl": Case(lambda: endless(TWEET + b"\n"), LINE),
    "endless-tweets.json": Case(lambda: endless(b"[" + TWEET), "over 1 GiB"),
    "endless-gkg.csv": Case(lambda: endless(valid.GKG), LINE),
    "endless.rss": Case(lambda: endless(b"<rss>"), BODY),
    "endless.opml": Case(lambda: endless(b"<opml>"), "larger than 10 MB", fuzzing.feed_urls),
    "endless.warc": Case(lambda: endless(b"WARC/1.0\r\n"), "header of over 1 MiB"),
    "endless.sql": Case(lambda: endless(valid.SQL_DUMP), LINE, fuzzing.dump),
    "endless.cdx": Case(lambda: endless(valid.CDX), "longer than 1,048,576 characters", fuzzing.answers),
    "endless-results.csv": Case(lambda: endless(valid.RESULTS), LINE, fuzzing.results),
    "endless-sheet.csv": Case(lambda: endless(valid.SHEET), "larger than 50 MB", fuzzing.sheet),
    "huge-post.csv": Case(
        lambda: HEADER + b"2027-01-02,a\n2027-01-02," + b"a" * 15 * MIB, "1 posts, ['text over 1 MiB"
    ),
    "huge-tweet.jsonl": Case(lambda: valid.TWEETS + TWEET.replace(b"Flood", b"a" * 15 * MIB), "text over 1 MiB"),
    "wide.csv": Case(lambda: HEADER[:-1] + b"," * 50_000 + b"\n" * MIB, "more than 10,000 columns"),
    "open-quotes.csv": Case(lambda: HEADER + b'a","b\n' * 50_000, "too many quotes"),
    "keys-as-data.jsonl": Case(
        lambda: b'{"date":"2027-01-02","text":"a"}\n' * 2_000 + b"".join(b'{"k%d":1}\n' % n for n in range(30_000)),
        "2000 posts",
    ),
    "deep.jsonl": Case(lambda: with_field(POST, DEEP), f"1 posts, ['nested about {NESTING}"),
    "deep.json": Case(lambda: b'[{"text":' + DEEP + b"}]", NESTING),
    "deep-tweets.jsonl": Case(lambda: with_field(TWEET, DEEP), f"1 posts, ['nested about {NESTING}"),
    "deep-tweets.json": Case(lambda: b"[" + TWEET + b"," + DEEP + b"]", NESTING),
    "deep-jetstream.jsonl": Case(lambda: with_field(valid.JETSTREAM.splitlines()[0], DEEP), NESTING),
    "deep-reddit.jsonl": Case(lambda: with_field(valid.REDDIT.splitlines()[1], DEEP), NESTING),
    "deep-feed.json": Case(lambda: valid.JSON_FEED[:-2] + b',"more":' + DEEP + b"}", NESTING),
    "deep.geojson": Case(lambda: DEEP, NESTING, fuzzing.PARSERS["area.geojson"].read),
    "deep.rss": Case(lambda: feed_with(b"", b"<a>" * 20_000 + b"</a>" * 20_000), "1 posts"),
    "deeper.rss": Case(lambda: feed_with(b"", b"<a>" * 5_000_000), "more than 500,000 tags"),
    "deep.html": Case(lambda: b"<div>" * 100_000 + b"<p>Flood", "levels", page),
    "deep-list.html": Case(lambda: b"<article>" + b"<ul><li>Flood " * 1_000, "levels", page),
    "wide-table.html": Case(lambda: b"<table>" + b"<tr><td colspan=99 rowspan=99>Flood" * 20_000, "Flood", page),
    "deeper.html": Case(lambda: b"<div>" * 5_000_000, "more than 500,000 tags", page),
    "attributes.html": Case(
        lambda: b"<p %s>Flood" % b" ".join(b"a%d=1" % n for n in range(200_000)), "attributes", page
    ),
    "unfinished-tags.jsonl": Case(lambda: status("<a " * 100_000), "1 posts"),
    "unfinished-tags-gkg.csv": Case(lambda: valid.GKG[:-1] + b"<PAGE_A>" * 100_000, "1 posts"),
    "entities.rss": Case(laughs, "entities expand to more than 8 MB"),
    "long-entity.rss": Case(
        lambda: feed_with(b'<!ENTITY e "%s">' % (b"a" * 50_000), b"&e;" * 200_000), "entities expand to more than 8 MB"
    ),
    "prologue.rss": Case(lambda: b"\n" * MIB + valid.ATOM, "more than 2,000 lines", fuzzing.feed),
    "robots.txt": Case(
        lambda: (
            b"".join(b"user-agent:%s\n" % bytes(97 + int(d) for d in str(n)) for n in range(15_000))
            + b"allow:/\n" * MIB
        ),
        "False",
        fuzzing.robots,
    ),
    "bomb.csv.gz": Case(lambda: repeated(gzip.compress), BOMB),
    "bomb.csv.bz2": Case(lambda: repeated(bz2.compress), BOMB),
    "bomb.csv.xz": Case(lambda: repeated(lambda data: lzma.compress(data, preset=0)), BOMB),
    "bomb.jsonl.zst": Case(lambda: repeated(zstandard.compress, TWEET), BOMB),
    "bomb.sql.gz": Case(lambda: repeated(gzip.compress, valid.SQL_DUMP), BOMB, fuzzing.dump),
    "bomb.cdx.gz": Case(lambda: repeated(gzip.compress, valid.CDX), BOMB, fuzzing.answers),
    "bomb.warc.gz": Case(lambda: repeated(gzip.compress, valid.WARC), "over 1 MiB of empty lines"),
    "bomb.zip": Case(lambda: zip_bomb("posts.csv"), BOMB),
    "understated.zip": Case(lambda: zip_bomb("posts.csv", stated=1_000), "Bad CRC"),
    "bzip2.zip": Case(lambda: valid.zipped({"posts.csv": valid.CSV}, zipfile.ZIP_BZIP2), "than deflate"),
    "bomb.wacz": Case(lambda: zip_bomb("archive/a.warc"), BOMB),
    "captured.wacz": Case(lambda: zip_bomb("archive/a.warc"), BOMB, fuzzing.answers),
    "bomb.parquet": Case(lambda: valid.parquet(pl.DataFrame({"text": ["a" * 130 * MIB]}), statistics=False), BOMB),
    "one-value.parquet": Case(lambda: parquet_of_one_value(store_schema=False), BOMB),
    "categories.parquet": Case(parquet_of_one_value, BOMB),
    "one-list.parquet": Case(lambda: parquet_of_one_value(lambda all: pa.ListArray.from_arrays([0, 2_000], all)), BOMB),
    "huge-page.warc": Case(lambda: archived(b"a" * 33_000_000), BODY, rejects),
    "gzip-page.warc": Case(lambda: archived(repeated(gzip.compress), "gzip"), BODY, rejects),
    "deflate-page.warc": Case(lambda: archived(deflated(4_000), "deflate"), BODY, rejects),
    "zstd-page.warc": Case(lambda: archived(zstandard.compress(bytes(200 * MIB)), "zstd"), BODY, rejects),
    "brotli-page.warc": Case(lambda: archived(brotli_bomb(), "br"), BODY, rejects),
    "bomb.pdf": Case(lambda: pdf_drawing(b"x\x9c" + deflated(2_000)), "5 MB", page),
    "form-bomb.pdf": Case(lambda: pdf_drawing(zlib.compress(b" " * 3_000_000), 3, as_form=True), "5 MB", page),
    "bomb.xlsx": Case(lambda: zip_bomb("xl/sharedStrings.xml", valid.XLSX), BOMB, fuzzing.sheet),
    "far-cell.xlsx": Case(
        lambda: valid.zipped(valid.xlsx(valid.xlsx_row(1, A="url") + valid.xlsx_row(5_000, XFD="a"))),
        "512 MB of memory",
        fuzzing.sheet,
    ),
    "repeated.ods": Case(lambda: valid.zipped(ods_repeated()), "cells", fuzzing.sheet),
}


def write(name, folder):
    content, path = CASES[name].make(), folder / name
    content(path) if callable(content) else path.write_bytes(content)
    return path


def outcome(path):
    """What reading it comes to, and the most memory that the process held meanwhile."""
    with peak_bytes() as peak, cpu_limit(5):
        try:
            said = str(CASES[path.name].read(path))
        except GroundswellError as error:
            said = str(error)
    return said[:500], peak()
