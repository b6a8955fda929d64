"""One list of seeds, as each crawler and catalogue takes it."""

import hashlib
import re

import polars as pl
import polars.selectors as cs
import yaml

from groundswell.text.spreadsheets import TIME_FORMAT, as_csv, as_ods

DETAILS = (
    *("url", "collection", "position", "rank", "score", "title", "domain", "reasons", "change", "decision"),
    *("created_at", "published_at", "n_posts", "origins", "urgency", "urgency_reasons", "crawl_frequency"),
)
LONGEST_NOMINATION = 300


def list_files(seeds: pl.DataFrame, name: str, scope: str) -> dict[str, bytes]:
    """Each file's name and bytes. A URL that several collections have is in the details for each, and crawled once."""
    details = seeds.select(*DETAILS, cs.starts_with("qp_"))
    distinct = seeds.unique("url", keep="first", maintain_order=True)
    plain = "".join(f"{url}\n" for url in distinct["url"]).encode()
    files = {
        "seeds.txt": plain,
        "seeds.csv": as_csv(details),
        "seeds.jsonl": details.with_columns(cs.datetime().dt.to_string(TIME_FORMAT)).write_ndjson().encode(),
    }
    if seeds.is_empty():
        return files
    name = re.sub(r"[^\w-]", "-", name)
    directives = "".join(f"F+ {url}\n" for url in distinct["url"]).encode()
    files |= {
        "browsertrix.yaml": _yaml({"collection": name, "scopeType": scope, "seeds": distinct[["url"]].to_dicts()}),
        # Brozzler keys its jobs by id, and a night may be exported again with other seeds.
        "brozzler.yaml": _brozzler(distinct, f"{name}-{hashlib.sha256(plain).hexdigest()[:8]}", scope),
        "heritrix.seeds": plain,
        "heritrix.schedule": directives,
        "heritrix.force": directives,
        "archive-it.ods": as_ods(distinct.select(URL="url", Title="title", Subject="collection", Date="published_at")),
    }
    if (nominated := distinct.filter(~is_too_long_to_nominate())).height:
        files["nomination.csv"] = as_csv(nominated.select("url", "title", "collection", "reasons", "crawl_frequency"))
    return files


def is_too_long_to_nominate() -> pl.Expr:
    return pl.col("url").str.len_bytes() > LONGEST_NOMINATION


def _brozzler(seeds: pl.DataFrame, job_id: str, scope: str) -> bytes:
    """Its own default scope is the prefix."""
    about = pl.struct("collection", "position", "title", "urgency", "crawl_frequency")
    entries = seeds.select("url", metadata=about).to_dicts()
    return _yaml({"id": job_id, **({"scope": {"max_hops": 0}} if scope == "page" else {}), "seeds": entries})


def _yaml(job: dict[str, object]) -> bytes:
    return yaml.dump(job, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True, width=1 << 20).encode()
