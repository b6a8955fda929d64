"""Reads a collection that a user brings: a list of links, or WARC or WACZ files."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.errors import InputError
from groundswell.ingest import warc
from groundswell.ingest.batch import Reading
from groundswell.ingest.columns import plain_name
from groundswell.ingest.files import find_files
from groundswell.stages.profiles.method.links import known_columns
from groundswell.stages.profiles.method.terms import CHARACTERS_READ
from groundswell.stages.seeds.link_columns import LinkColumns
from groundswell.stages.seeds.link_lists import Report, cells_of_file, usable_links
from groundswell.stages.seeds.method.links import with_crawl_urls
from groundswell.text.counts import counted

# Only a post has these.
REACTIONS = ("replies", "shares", "likes", "author_followers")
# Hardly any list's posts are this long on the whole, or its pages this short.
LONGEST_POST = 500


class PageColumns(LinkColumns):
    def choose(self, names: Iterable[str]) -> dict[str, list[str]]:
        """In a list of posts a column such as `published` dates the post. Here it dates the page."""
        chosen = super().choose(names)
        [usual, *_] = chosen.get("created_at") or [""]
        if "pub" in plain_name(usual) and "published_at" not in chosen and "created_at" not in self.mapping:
            del chosen["created_at"]
            chosen["published_at"] = [usual]
        return chosen


def read_collection(path: Path, settings: Settings, mapping: Mapping[str, str], report: Report) -> pl.DataFrame:
    """Links in the columns of LINKS. A list's repeats are kept, since they lower its diversity."""
    listed, captured = list[pl.DataFrame](), list[pl.DataFrame]()
    for file in find_files([path]).files:
        reading = Reading(file, settings, mapping)
        if any(form.recognises(file.plain_name, file.head()) for form in warc.FORMATS):
            captured += _captured(reading, report)
        else:
            listed.append(_listed(reading, report))
    links = known_columns(pl.DataFrame(schema={"url": pl.String}))
    if captured:
        # A page that was crawled again is still one link.
        links = pl.concat(captured).sort("collected_at", maintain_order=True).unique("url", keep="last")
    links = pl.concat([links, *listed])
    if links.is_empty():
        raise InputError(f"{path} has no usable link or web page.")
    return links


def _captured(reading: Reading, report: Report) -> Iterator[pl.DataFrame]:
    """The pages that answered 200. Images, scripts and error pages are not what a collection is about."""
    n_unread = 0
    for batch in warc.read(reading):
        n_unread += 0 if batch.rejects is None else batch.rejects.height
        if batch.pages is not None:
            text = pl.col("text").str.head(CHARACTERS_READ)
            pages = batch.pages.filter(status=200).select(
                "url", "published_at", page_text=text, collected_at="fetched_at"
            )
            yield known_columns(with_crawl_urls(pages).drop_nulls("url"))
    if n_unread:
        report(f"{reading.name}: skipped {counted(n_unread, 'cut or damaged record')}.")


def _listed(reading: Reading, report: Report) -> pl.DataFrame:
    columns = PageColumns(reading.mapping)
    rows = usable_links(reading.name, cells_of_file(reading, columns), columns, reading.settings, report)
    if "text" in rows and "page_text" not in rows and rows["text"].count():
        if rows.select(pl.col("text").str.len_chars().median() > LONGEST_POST).item():
            rows = rows.rename({"text": "page_text"})
        else:
            report(f"{reading.name}: its texts are short, so they are taken for posts. See --map page_text=COLUMN.")
    has_reactions = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in REACTIONS if name in rows))
    # A blank shows nothing, so a share of the other rows would always be 1.
    is_posted = pl.col("n_posts") > 0 if "n_posts" in rows else pl.when(has_reactions.all()).then(True)
    return known_columns(rows.with_columns(is_posted=is_posted).rename({"created_at": "collected_at"}, strict=False))
