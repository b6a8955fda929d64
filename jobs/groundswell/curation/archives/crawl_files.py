"""Finds a crawl's files, tells their formats by their content, and reads the answers in them."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, cast

from groundswell.curation.archives.answers import Answer
from groundswell.curation.archives.cdx import IndexReader
from groundswell.curation.archives.known_texts import Wanted
from groundswell.curation.archives.warc_answers import arc_answers, warc_answers
from groundswell.errors import InputError
from groundswell.ingest.decoding import encoding_of
from groundswell.ingest.files import decompressed
from groundswell.paths import LakePath
from groundswell.warc.bodies import GZIP_MAGIC
from groundswell.warc.bombs import open_zip
from groundswell.warc.reader import WACZ_MEMBER

NAME = re.compile(r"[^.].*\.(?:wacz|(?:w?arc|cdxj?)(?:\.gz)?(?:\.open)?)", re.IGNORECASE)
DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile)
LONGEST_LINE = 1 << 20
FORMATS = "Give the crawl's WARC, ARC, WACZ, CDX or CDXJ files."


def crawl_files(paths: Iterable[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file {path}.")
        inside = sorted(each for each in path.rglob("*") if NAME.fullmatch(each.name) and each.is_file())
        if path.is_dir() and not inside:
            raise InputError(f"The folder {path} has no file of a crawl. {FORMATS}")
        files += inside or [path]
    return list(dict.fromkeys(files))


def answers_in(path: LakePath, wanted: Wanted, warnings: list[str]) -> Iterator[Answer]:
    """A file that is cut or damaged gives what comes before the fault, and a warning."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"PK"):
            yield from _answers(file, str(path), wanted, warnings)
            return
        try:
            with open_zip(str(path), file) as package:
                if not (members := sorted(filter(WACZ_MEMBER.fullmatch, package.namelist()))):
                    raise InputError(f"{path} has no WARC file in an archive/ folder. {FORMATS}")
                for member in members:
                    with package.open(member) as inner:
                        yield from _answers(inner, f"{path}/{member}", wanted, warnings)
        except (*DAMAGE, RuntimeError, ValueError) as error:
            raise InputError(f"Cannot read {path}: the WACZ package is cut short or damaged ({error}).") from None


def _answers(file: IO[bytes], name: str, wanted: Wanted, warnings: list[str]) -> Iterator[Answer]:
    if not file.seekable():
        raise InputError(f"{name} is a pipe. {FORMATS}")
    is_gzip = file.read(2) == GZIP_MAGIC
    file.seek(0)
    try:
        head = (gzip.GzipFile(fileobj=file) if is_gzip else file).read(16)
    except DAMAGE:
        raise InputError(f"Cannot read {name}: it is cut short or damaged from its start.") from None
    if not head:
        raise InputError(f"{name} is empty. {FORMATS}")
    file.seek(0)
    try:
        if head.lstrip().startswith(b"WARC/"):
            yield from warc_answers(file, wanted)
        elif head.startswith(b"filedesc://"):
            yield from arc_answers(file, name, wanted)
        else:
            plain = decompressed(name, cast("io.BufferedReader", file), file.tell) if is_gzip else file
            yield from _indexed(io.TextIOWrapper(plain, encoding_of(head, "utf-8"), "replace"), name, warnings)
    except DAMAGE as error:
        warnings.append(f"{name} is cut short or damaged ({error}). Only the records before that point count.")


def _indexed(text: IO[str], name: str, warnings: list[str]) -> Iterator[Answer]:
    def lines() -> Iterator[str]:
        while (line := text.readline(LONGEST_LINE + 1)) and (index.is_index or index.n_unreadable < 100):
            if len(line) > LONGEST_LINE:
                raise InputError(f"{name} has a line longer than {LONGEST_LINE:,} characters. {FORMATS}")
            yield line

    index = IndexReader(lines())
    yield from index
    if not index.is_index:
        raise InputError(f"{name} is neither a WARC file nor an index of one. {FORMATS}")
    if index.n_unreadable:
        warnings.append(f"Lines of {name} that could not be read: {index.n_unreadable:,}.")
