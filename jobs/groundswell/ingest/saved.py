"""Files saved from a service: its API's answers, its stream, its dumps and feeds."""

import codecs
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from itertools import accumulate

import msgspec
import polars as pl

from groundswell.errors import InputError
from groundswell.ingest import limits
from groundswell.ingest.batch import Batch, Format, Reading
from groundswell.ingest.decoding import encoding_of, too_long
from groundswell.runtime.engines.processes import BYTES_WORTH_PROCESSES, submit_to
from groundswell.sources.records import bluesky, gdelt, hackernews, jetstream, mastodon, reddit, twitter
from groundswell.sources.records.documents import BLANK, Lines, parsed
from groundswell.sources.records.harvest import TOO_DEEP, Harvest
from groundswell.warc.bodies import BodyTooLargeError

ITEMS_A_BATCH = 5_000
PIECE_BYTES, BLOCK_BYTES, BLOCK_LINES = 1 << 18, 1 << 24, 250_000
# One thread can feed only so many processes.
MOST_BLOCKS_AHEAD = 4
# A document that is spread over lines opens with a bracket that its first line does not close.
SPREAD = re.compile(rb"\s*(?:[\[{][ \t\r]*\n|\[|\{[^\n]*[,\[{][ \t\r]*\n[ \t])")
JSON_START = re.compile(rb"\s*[\[{]")
FEED = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*+(?:\[.*?\])?\s*>)*+<(?:\w+:)?(?:rss|feed|RDF)\b"
    r'|\s*\{.*?"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org',
    re.DOTALL,
)
ACCOUNT_ARCHIVE = re.compile(rb"\s*window\.YTD\.(\w+)\.part\d+\s*=")
GKG_ROW = re.compile(rb"^\d{14}-T?\d+\t\d{14}\t\d\t", re.MULTILINE)

Mapper = Callable[[Lines], Harvest]
Harvests = Callable[[Reading], Iterator[Harvest]]


def _by_line(harvest: Mapper, reading: Reading) -> Iterator[Harvest]:
    """A large file is parsed on several cores."""
    pending = deque[Future[Harvest]]()
    for number, (first, block) in enumerate(_blocks(reading)):
        is_large = max(reading.file.size, number * BLOCK_BYTES) >= BYTES_WORTH_PROCESSES
        workers = reading.settings.engine.workers if is_large else 1
        pending.append(submit_to(workers, _harvested, harvest, first, block))
        while pending and (pending[0].done() or len(pending) > MOST_BLOCKS_AHEAD):
            yield pending.popleft().result()
    yield from (parsing.result() for parsing in pending)


def _harvested(harvest: Mapper, first: int, block: bytes) -> Harvest:
    return harvest(enumerate(io.BytesIO(block), first))


def _blocks(reading: Reading) -> Iterator[tuple[int, bytes]]:
    """Whole lines, with the number of the first. They stay bytes, which is what the parsers take."""
    first, n_lines, pieces, head = 1, 0, list[bytes](), reading.file.head()
    with reading.open() as stream:
        source = io.BytesIO(_whole(reading)) if encoding_of(head, "") == "utf-16" else stream
        if head.startswith(codecs.BOM_UTF8):
            source.read(len(codecs.BOM_UTF8))
        while piece := source.read(PIECE_BYTES):
            n_lines += piece.count(b"\n")
            rest = source.readline(limits.RECORD_CHARS)
            if len(piece) - piece.rfind(b"\n") - 1 + len(rest) > limits.RECORD_CHARS:
                raise too_long(reading, first + n_lines)
            pieces += (piece, rest)
            n_lines += 1
            if n_lines >= BLOCK_LINES or sum(map(len, pieces)) >= BLOCK_BYTES:
                yield first, b"".join(pieces)
                first, n_lines, pieces = first + n_lines, 0, []
    if pieces:
        yield first, b"".join(pieces)


def _whole(reading: Reading) -> bytes:
    """It is measured first, so that a refusal takes no memory."""
    with reading.open() as stream:
        sizes = accumulate(map(len, iter(partial(stream.read, 1 << 20), b"")))
        if any(size > limits.DOCUMENT_BYTES for size in sizes):
            raise InputError(f"{reading.name} is one document of over 1 GiB. Save it in UTF-8, a record on each line.")
    with reading.open() as stream:
        return _in_utf8(stream.read())


def _in_utf8(content: bytes) -> bytes:
    encoding = encoding_of(content, "")
    return content.decode(encoding, "replace").encode() if encoding else content


def _json(harvest: Mapper, reading: Reading) -> Iterator[Harvest]:
    """One document, or one on each line. The items of an array are numbered as if each were a line."""
    head = _in_utf8(reading.file.head())
    if not SPREAD.match(head) or re.match(rb"\s*\[[^\n]*\]\s*\n\s*\[", head):
        yield from _by_line(harvest, reading)
        return
    yield from _document(harvest, reading, _whole(reading))


def _account_archive(reading: Reading) -> Iterator[Harvest]:
    """Each file of it is a script that assigns one array. Most hold what is private, such as messages."""
    _, kind, content = ACCOUNT_ARCHIVE.split(_whole(reading), maxsplit=1)
    if kind not in (b"tweets", b"tweet"):
        raise InputError(
            f"{reading.name} is the part '{kind.decode()}' of a Twitter account's archive. "
            "Only its tweets can be ingested: name data/tweets.js alone."
        )
    return _document(twitter.harvest, reading, content.rstrip(b"; \r\n"))


def _document(harvest: Mapper, reading: Reading, content: bytes) -> Iterator[Harvest]:
    try:
        items = parsed(content, msgspec.json.Decoder(list[msgspec.Raw] | dict[str, msgspec.Raw]).decode)
    except RecursionError:
        raise InputError(f"{reading.name} is {TOO_DEEP}.") from None
    except msgspec.DecodeError as error:
        if not content.lstrip().startswith(b"[") or b"]\n[" not in content.replace(b"\r", b""):
            raise InputError(f"{reading.name} is cut short or is not valid JSON: {error}.") from None
        yield from _by_line(harvest, reading)
        return
    documents = items if isinstance(items, list) else [content]
    for start in range(0, len(documents), ITEMS_A_BATCH):
        yield harvest(enumerate(map(bytes, documents[start : start + ITEMS_A_BATCH]), start + 1))


def _feed(reading: Reading) -> Iterator[Harvest]:
    from groundswell.sources.records.feeds import read_feed

    with reading.open() as stream:
        content = stream.read((limit := reading.settings.net.max_body_bytes) + 1)
    try:
        if len(content) > limit:
            raise BodyTooLargeError(limit)
        harvest = read_feed(content).harvest
    except InputError as error:
        raise InputError(f"Cannot read {reading.name}: {error}.") from None
    if harvest.posts.height and not harvest.posts["created_at"].count():
        raise InputError(f"No item in {reading.name} has a date. Only a crawl can date them, by when they appear.")
    yield harvest


def _batches(harvests: Harvests, reading: Reading) -> Iterator[Batch]:
    if reading.mapping:
        raise InputError(f"{reading.name} is in a service's own format, so --map does not apply to it.")
    for harvest in harvests(reading):
        rejects, notes = harvest.rejects, harvest.skipped
        # A file is refused when most of it is rejected, and blank lines alone must not bring that about.
        if rejects.height > harvest.posts.height + harvest.deleted.height + harvest.gone_authors.height:
            rejects = rejects.filter(pl.col("reason") != BLANK)
            notes = notes + Counter({"blank lines": harvest.rejects.height - rejects.height})
        yield Batch(
            posts=harvest.posts,
            rejects=rejects,
            deleted=harvest.deleted,
            gone_authors=harvest.gone_authors,
            accounts=harvest.accounts,
            notes=notes,
        )


def _json_with(*signs: str) -> Callable[[str, bytes], bool]:
    """Recognises JSON in which every pattern occurs. A space stands for any white space."""
    patterns = [re.compile(sign.replace(" ", r"\s*").encode()) for sign in signs]

    def recognises(name: str, head: bytes) -> bool:
        head = _in_utf8(head)
        is_json = name.endswith((".json", ".jsonl", ".ndjson")) or JSON_START.match(head) is not None
        return is_json and all(pattern.search(head) for pattern in patterns)

    return recognises


def _format(name: str, recognises: Callable[[str, bytes], bool], harvests: Harvests) -> Format:
    return Format(name, recognises, partial(_batches, harvests))


_TWEETS = partial(_json, twitter.harvest)

FORMATS = [
    _format("feed", lambda _, head: FEED.match(_in_utf8(head).decode(errors="replace")) is not None, _feed),
    _format("GDELT GKG", lambda _, head: GKG_ROW.search(_in_utf8(head)) is not None, partial(_by_line, gdelt.harvest)),
    _format("Twitter archive", lambda _, head: ACCOUNT_ARCHIVE.match(_in_utf8(head)) is not None, _account_archive),
    _format("Twitter v1.1", _json_with(r'"id_str" : "', r'"(user|delete)" : \{'), _TWEETS),
    _format(
        "Twitter notices",
        _json_with(
            r'"(user_(un)?(delete|protect|suspend)|(user_|status_)?withheld|user_profile_modification|scrub_geo'
            r'|tweet_edit|(un)?drop|delete)" : \{',
            r'"(timestamp_?[mM]s|event_at)" : ',
        ),
        _TWEETS,
    ),
    _format(
        "Twitter v2",
        _json_with(
            r'"(__twarc|public_metrics)" : \{|"edit_history_tweet_ids" : \[|"delete" : \{ "tweet"'
            r'|"id" : "\d+" , "action" : "|"data" : [\[{](?s:.*)"(author_id|newest_id)" : "\d'
        ),
        _TWEETS,
    ),
    _format(
        "Jetstream",
        _json_with(r'"time_us" : \d|"\$type" : "network\.bsky\.jetstream\.', r'"did" : "did:'),
        partial(_json, jetstream.harvest),
    ),
    _format(
        "Bluesky",
        _json_with(r'"uri" : "at:', r'"record" : \{', r'"author" : \{'),
        partial(_json, bluesky.harvest),
    ),
    _format(
        "Mastodon",
        _json_with(r'"acct" : "', r'"account" : \{|"statuses" : \['),
        partial(_json, mastodon.harvest),
    ),
    _format(
        "Reddit",
        _json_with(r'"created_utc" : "?\d', r'"(subreddit_id|link_id)" : "t\d_|"is_self" : [tf]|"kind" : "t[13]"'),
        partial(_json, reddit.harvest),
    ),
    _format("Hacker News", _json_with(r'"objectID" : "', r'"created_at_i" : \d'), partial(_json, hackernews.harvest)),
]
