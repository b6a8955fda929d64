"""From a crawl's files to each seed's outcome, with no lake."""

import gzip
import json
import zipfile
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.curation.archives.answers import EMPTY_DIGEST, page_key
from groundswell.curation.archives.crawl_files import answers_in, crawl_files
from groundswell.curation.archives.outcomes import outcome_of
from groundswell.errors import InputError
from support.archives import PROSE, article, gzipped
from support.crawls import record, redirect
from support.exporting import START

A, B = "http://a.example/story", "https://b.example/moved"
LONG_AGO, EARLIER = datetime(1990, 1, 1, tzinfo=UTC), START - timedelta(days=1)
SAME = "WARC-Payload-Digest: sha1:SAME"


def outcome(tmp_path, *contents, url=A, since=START, warnings=None):
    answers = defaultdict(list)
    for content in contents:
        (path := tmp_path / "given").write_bytes(content.encode() if isinstance(content, str) else content)
        for answer in answers_in(path, {page_key(url): None}, [] if warnings is None else warnings):
            answers[answer.key].append(answer)
    return outcome_of(url, answers, since)


def cdxj(url, status, second=0, **fields):
    return f"example,a)/ 202001020000{second:02} {json.dumps({'url': url, 'status': status, **fields})}\n"


SAVED = {
    "another spelling": [record("<https://WWW.a.example:443/st%6Fry/>")],
    "a later error": [record(A, at=START), record(A, 500)],
    "a redirect": [record(B), redirect(A, "/hop"), redirect("http://a.example/hop", B)],
    "a redirect to https": [redirect(A, "https://a.example/story"), record("https://a.example/story")],
    "a round through a sign-in": [redirect(A, "/sso"), redirect("http://a.example/sso", A), record(A)],
    "a refresh": [record(A, body=f'<meta http-equiv="refresh" content="0;URL={B}">'), record(B)],
    "a revisit of an earlier crawl": [record(A, kind="revisit")],
    "a revisit that was not modified": [record(A, 304, kind="revisit")],
    "a revisit since the event": [record(A, at=EARLIER, fields=SAME), record(A, None, kind="revisit", fields=SAME)],
    "a revisited redirect": [redirect(A, B, kind="revisit"), record(B)],
    "an article on errors": [record(A, body=article("Page not found", PROSE * 9))],
    "a picture": [record(A, body='<html><body><img src="map.png"></body></html>')],
    "a resource": [record(A, None, "text", kind="resource")],
    "a long head": [record(A, body="x" * 3_000_000, headers="Set-Cookie: " + "c" * 9000)],
}
MISSED = {
    "no record": [record(B)],
    "status 503": [record(A, at=EARLIER), record(A, 503)],
    "status 206": [record(A, 206)],
    "status 304": [record(A, 304)],
    "status 404": [record(A, 404, at=EARLIER, fields=SAME), record(A, None, kind="revisit", fields=SAME)],
    "status 410": [redirect(A, B), record(B, 410)],
    "before its event": [record(A, at=EARLIER)],
    "redirects to a page": [record(A, body=f'<meta http-equiv="refresh" content="0;URL={B}">')],
    "reach no page": [redirect(A, B), redirect(B, A)],
    "consent": [redirect(A, "/consent"), record("http://a.example/consent")],
    "robot check": [record(A, body=article("Just a moment...", ""))],
    "home page": [redirect(A, "/"), record("http://a.example/")],
    "says that it was not found": [record(A, body=article("Page not found", "Sorry."))],
    "cut short": [record(A, headers="Content-Length: 99999")],
    "is cut": [record(A, fields="WARC-Truncated: time")],
    "body is cut": [record(A, body="ff\r\nhalf", headers="Transfer-Encoding: chunked")],
    "is empty": [record(A, body="")],
    "body is empty": [record(A, body=" \r\n")],
    "page is empty": [record(A, body="<html><head><title>News</title></head><body><div>&nbsp;</div></body></html>")],
    "soft 404": [record(A, body=article("お探しのページは見つかりませんでした｜新聞", "申し訳ありません。"))],
    "page says": [record(A, body=article("الصفحة غير موجودة - الأخبار", "عذرا"))],
    "to a page, and": [record(A, body=f'<html><script>location.replace("{B}")</script></html>')],
    "no HTTP answer": [record(A, None, "")],
}


@pytest.mark.parametrize("case", SAVED)
def test_what_saves_a_page(tmp_path, case):
    assert outcome(tmp_path, gzipped(SAVED[case])).state == "captured"


@pytest.mark.parametrize("reason", MISSED)
def test_what_does_not(tmp_path, reason):
    found = outcome(tmp_path, b"".join(MISSED[reason]))
    assert (found.state, reason in found.reason) == ("missed", True), found


@pytest.mark.parametrize(
    ("index", "state"),
    [
        (cdxj(A, "200"), "captured"),
        (cdxj(A, 404), "missed"),
        (cdxj(A, "200", digest=EMPTY_DIGEST), "missed"),
        (cdxj(A, "200", method="OPTIONS"), "missed"),
        (cdxj(A, "-", mime="image/png"), "captured"),
        (cdxj(A, "503") + cdxj(A, "-", mime="warc/request") + cdxj(A, "-", mime="warc/metadata"), "missed"),
        (cdxj(A, "301"), "unknown"),
        (cdxj(A, "301") + cdxj("https://a.example/story", "200", 1), "captured"),
        (cdxj(A, "301") + cdxj("https://a.example/story", "503", 1), "missed"),
        (cdxj(A, "-", mime="warc/revisit", digest="sha1:X"), "captured"),
        (cdxj(A, "-", mime="warc/revisit", digest=EMPTY_DIGEST), "unknown"),
        (cdxj(A, "500", digest="X") + cdxj(A, "-", 1, mime="warc/revisit", digest="sha1:X"), "missed"),
        (json.dumps({"url": A, "timestamp": "20200102000000", "status": "200"}), "captured"),
        (f" CDX a b s r\n{A} 20200102000000 302 {B}\n{B} 20200102000000 200 -", "captured"),
        (f"example,a)/story 20200102000000 {A} text/html 302 X {B} - 1 2 a.warc", "missed"),
    ],
)
def test_indexes_however_they_are_saved(tmp_path, index, state):
    windows = "\r\n" + index.replace("\n", "\r\n")
    for content in (index, gzip.compress(index.encode()), windows.encode("utf-16"), windows.encode("utf-8-sig")):
        assert outcome(tmp_path, content).state == state


def test_an_arc_file_s_redirects_errors_and_cuts(tmp_path):
    def arc(*answers):
        blocks = {"filedesc://a.arc": "1 0 Test\n"} | {url: f"HTTP/1.0 {rest}" for url, rest in answers}
        return "".join(f"{url} 0.0.0.0 20200102000000 text/html {len(b)}\n{b}\n" for url, b in blocks.items())

    moved, warnings = (A, f"301 Moved\r\nLocation: {B}\r\n\r\n"), []
    whole = arc(moved, (B, "200 OK\r\n\r\nThe story"))
    assert outcome(tmp_path, whole).final_url == B
    states = [
        outcome(tmp_path, each, warnings=warnings).state for each in (whole, whole[:-5], arc(moved, (B, "500 No")))
    ]
    assert states == ["captured", "missed", "missed"]
    assert ["record 3 is cut short" in warning for warning in warnings] == [True]


def test_a_record_settles_what_its_index_cannot(tmp_path):
    at = datetime(2020, 1, 2, tzinfo=UTC)
    assert outcome(tmp_path, cdxj(A, "302"), redirect(A, B, at=at)).state == "missed"
    assert outcome(tmp_path, cdxj(A, "200"), record(A, at=at, fields="WARC-Truncated: length")).state == "missed"


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("warc/20130729-heritrix-revisit-with-http-headers.warc.gz", "http://www.bl.uk/"),
        ("warc/20141124-heritrix-server-not-modified.warc.gz", "http://www.bl.uk/"),
        ("warc/example-wget-bad-target-uri.warc.gz", "http://example.com/"),
        ("warc/example-bad-non-chunked.warc.gz", "http://example.com/"),
        ("warc/example-iana.org-chunked.warc", "http://www.iana.org/"),
        ("warc/example-resource.warc.gz", "http://example.com/"),
        ("warc/example.arc", "http://example.com/"),
        ("warc/example.arc.gz", "http://example.com/"),
        ("warc/valid_example_2.wacz", "http://www.example.com/"),
        (
            "warc/hello-world.warc.cdx",
            "http://iipc.github.io/warc-specifications/primers/web-archive-formats/hello-world.txt",
        ),
        ("wayback/bad_timestamp_cdx.txt", "http://www.usatoday.com/2000/century/tech/004.htm"),
        ("wayback/zero_length_cdx.txt", "http://cnn.com/"),
    ],
)
def test_real_crawlers_files(shared, tmp_path, name, url):
    warnings = []
    found = outcome(tmp_path, (shared / "samples" / name).read_bytes(), url=url, since=LONG_AGO, warnings=warnings)
    assert (found.state, warnings) == ("captured", [])


@given(st.integers(20, len(record(A)) - 5), st.booleans())
def test_a_cut_file_keeps_its_whole_records_and_never_the_cut_one(tmp_path, length, is_packed):
    pack = gzip.compress if is_packed else bytes
    content = pack(record(B)) + pack(record(A)[:length])
    assert [outcome(tmp_path, content, url=url).state for url in (B, A)] == ["captured", "missed"]


def test_what_is_not_a_crawl_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as package:
        package.writestr("notes.txt", "")
    faults = {b"": "is empty", f"{A}\n" * 999: "neither a WARC", b"PK\3\4": "damaged", b"\x1f\x8bxx": "from its start"}
    for content, message in {**faults, (tmp_path / "other.zip").read_bytes(): "no WARC file"}.items():
        with pytest.raises(InputError, match=message):
            outcome(tmp_path, content)
    warnings = []
    outcome(tmp_path, cdxj(A, "200") + "junk", record(A)[:-50], warnings=warnings)
    assert ["could not be read: 1" in warnings[0], "cut short" in warnings[1]] == [True, True]
    for path, message in {tmp_path / "absent": "no file", tmp_path: "no file of a crawl"}.items():
        with pytest.raises(InputError, match=message):
            crawl_files([path])
