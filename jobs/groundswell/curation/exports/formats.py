"""One list of seeds, as each crawler and catalogue takes it, and as the formats of users' packages write it."""

import hashlib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import polars as pl
import polars.selectors as cs
import yaml

from groundswell.config.plugins import load_plugin
from groundswell.curation.exports.matrix import CollectionFacts
from groundswell.errors import SettingsError
from groundswell.text.spreadsheets import TIME_FORMAT, as_csv, as_ods

DETAILS = (
    *("url", "collection", "position", "rank", "score", "title", "domain", "reasons", "change", "decision"),
    *("created_at", "published_at", "n_posts", "origins", "urgency", "urgency_reasons", "crawl_frequency", "language"),
)
NOMINATED = ("title", "collection", "reasons", "crawl_frequency", "language")
CATALOGUED = {"Relation": "title", "Description": "description", "Collector": "curator", "Rights": "rights"}
LONGEST_NOMINATION, LONGEST_ATTRIBUTE = 300, 305


def details(seeds: pl.DataFrame) -> pl.DataFrame:
    return seeds.select(*DETAILS, cs.starts_with("qp_"))


def list_files(
    seeds: pl.DataFrame, name: str, scope: str, collections: Mapping[str, CollectionFacts] | None = None
) -> dict[str, bytes]:
    """Each file's name and bytes. A URL that several collections have is in the details for each, and crawled once."""
    distinct = seeds.unique("url", keep="first", maintain_order=True)
    plain = "".join(f"{url}\n" for url in distinct["url"]).encode()
    files = {
        "seeds.txt": plain,
        "seeds.csv": as_csv(details(seeds)),
        "seeds.jsonl": details(seeds).with_columns(cs.datetime().dt.to_string(TIME_FORMAT)).write_ndjson().encode(),
    }
    if seeds.is_empty():
        return files
    name = re.sub(r"[^\w-]", "-", name)
    directives = "".join(f"F+ {url}\n" for url in distinct["url"]).encode()
    files |= {
        "browsertrix.yaml": _browsertrix(distinct["url"], name, scope),
        # Brozzler keys its jobs by id, and a night may be exported again with other seeds.
        "brozzler.yaml": _brozzler(distinct, f"{name}-{hashlib.sha256(plain).hexdigest()[:8]}", scope),
        "heritrix.seeds": plain,
        "heritrix.schedule": directives,
        "heritrix.force": directives,
        "archive-it.ods": _archive_it(distinct, collections or {}),
    }
    if (nominated := distinct.filter(~is_too_long_to_nominate())).height:
        files["nomination.csv"] = _nominations(nominated)
    return files


def is_too_long_to_nominate() -> pl.Expr:
    return pl.col("url").str.len_bytes() > LONGEST_NOMINATION


def _nominations(seeds: pl.DataFrame) -> bytes:
    """The importer stops at a longer attribute. One character is left for the apostrophe before a formula."""
    text, most = pl.col(NOMINATED), LONGEST_ATTRIBUTE - 1
    rows = seeds.select("url", *NOMINATED).with_columns(cs.list().list.join(" | "))
    return as_csv(rows.with_columns(text.str.replace(f"(?s)^(.{{{most - 1}}})..+", "${1}…")))


def _archive_it(seeds: pl.DataFrame, collections: Mapping[str, CollectionFacts]) -> bytes:
    """A repeated field has a column for each value. An empty column could wipe what was entered in Archive-It."""
    own = [collections.get(name) or CollectionFacts() for name in seeds["collection"]]
    n_subjects = max(len(each.subjects) for each in own)
    optional: list[tuple[str, Iterable[str | None]]] = [
        ("Language", seeds["language"]),
        *(("Subject", [next(iter(each.subjects[n:]), None) for each in own]) for n in range(n_subjects)),
        *((heading, [getattr(each, name) for each in own]) for heading, name in CATALOGUED.items()),
    ]
    rows = seeds.select(URL="url", Title="title", Subject="collection", Date="published_at")
    filled = [(heading, values) for heading, values in optional if any(values)]
    further = (pl.Series(str(n), values, pl.String) for n, (_, values) in enumerate(filled))
    return as_ods(rows.with_columns(further), [*rows.columns, *(heading for heading, _ in filled)])


def _browsertrix(urls: pl.Series, name: str, scope: str) -> bytes:
    return _yaml({"collection": name, "scopeType": "page", "seeds": [_browsertrix_seed(url, scope) for url in urls]})


def _browsertrix_seed(url: str, scope: str) -> dict[str, object]:
    """Its own `prefix` is the seed's folder, often the whole site. Only `page-spa` keeps a route such as `#!/story`."""
    if "#" in url:
        return {"url": url, "scopeType": "page-spa", "depth": 0}
    if scope == "page":
        return {"url": url}
    address = re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", url.partition("://")[2])
    return {"url": url, "scopeType": "custom", "include": [f"^https?://{address}"]}


def _brozzler(seeds: pl.DataFrame, job_id: str, scope: str) -> bytes:
    """Its own default scope is the prefix."""
    about = pl.struct("collection", "position", "title", "urgency", "crawl_frequency", "language")
    entries = seeds.select("url", metadata=about).to_dicts()
    return _yaml({"id": job_id, **({"scope": {"max_hops": 0}} if scope == "page" else {}), "seeds": entries})


def _yaml(job: dict[str, object]) -> bytes:
    return yaml.dump(job, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=1 << 20).encode()


@dataclass(frozen=True)
class SeedList:
    """One list that has seeds: a night's or a collection's, in full or as a delta."""

    name: str
    seeds: pl.DataFrame
    """The columns of seeds.csv, in the order to crawl, with each URL once."""
    scope: str
    collections: Mapping[str, CollectionFacts]


@dataclass(frozen=True)
class ExportFormat:
    files: Callable[[SeedList], Mapping[str, bytes]]
    """Each file's name and content. The same list must give the same bytes."""


def load_formats(names: list[str]) -> dict[str, ExportFormat]:
    return {name: load_plugin("export_formats", name, ExportFormat, {}) for name in names}


def added_files(formats: Mapping[str, ExportFormat], seeds: SeedList, taken: set[str]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, each in formats.items():
        try:
            own = dict(each.files(seeds))
        except Exception as error:
            raise SettingsError(f"The export format '{name}' failed, so nothing was published: {error!r}.") from error
        for file, content in own.items():
            is_free = str(file).lower() not in {*taken, *map(str.lower, files)}
            if not (is_free and re.fullmatch(r"\w[\w.-]*", str(file), re.ASCII) and isinstance(content, bytes)):
                raise SettingsError(
                    f"The export format '{name}' gave the file {file!r}, so nothing was published. "
                    "A file needs bytes, and a plain name that no other file has."
                )
            files[file] = content
    return files
