"""Settings of collections: their candidate links, saved search results and profiles."""

from datetime import timedelta
from typing import Annotated

from pydantic import Field, StringConstraints

from groundswell.config.crawl import Server
from groundswell.config.section import CommaSeparated, Duration, Section

Category = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z_]{0,39}$")]


class CollectionSettings(Section):
    per_week: float = Field(default=7, ge=0)
    """About how many collections the news opens in a week, at most. A quiet stream opens fewer."""

    min_strength: float = Field(default=2.5, ge=0)
    """An event with a lower `strength` opens no collection, however quiet the stream is. Chance seldom gives more."""

    max_open: int = Field(default=50, ge=0)
    """Collections that events may have open at once, strongest first. With 0, only `collect` opens any."""

    history_days: int = Field(default=7, ge=1)
    """How many of a collection's daily lists `candidates` keeps."""

    wikipedia: Server | None = None
    """A MediaWiki API whose references become candidates, such as `https://en.wikipedia.org/w/api.php`."""

    searxng: Server | None = None
    """A SearXNG instance, with its JSON format enabled, whose results become candidates."""

    refresh: Duration = timedelta(hours=6)
    """The least time before a search, a thread or Wikipedia is read again for an open collection."""

    max_articles: int = Field(default=20, ge=1)
    """Wikipedia articles read for a collection."""

    max_results: int = Field(default=50, ge=1)
    """SearXNG results taken for a collection."""

    max_posts: int = Field(default=500, ge=0)
    """Posts taken from one search of a source, or from one thread. With 0, sources are not asked."""

    max_threads: int = Field(default=20, ge=0)
    """Threads and linked posts fetched for a collection in one crawl."""

    max_links: int = Field(default=500, ge=0)
    """Links fetched for a collection in one crawl."""

    time_limit: Duration = timedelta(minutes=10)
    """After this long, a crawl starts no more fetching for collections. The next one continues."""


class RefindSettings(Section):
    verticals: Annotated[tuple[Category, ...], CommaSeparated] = Field(default=("general",), min_length=1)
    """The categories of `collections.searxng` whose results are saved each day, such as `general` and `news`."""

    max_results: int = Field(default=50, ge=1, le=1_000)
    """Results saved for one search."""

    hour: int = Field(default=12, ge=0, le=23)
    """The hour, in UTC, at which the DAG saves them."""

    max_days: int = Field(default=30, ge=1, le=3_650)
    """How many days after a link's first sighting the chance of finding it again is measured and fitted."""


class ProfileSettings(Section):
    top_ngrams: int = Field(default=10, ge=10, le=100)
    """Phrases that a profile lists. Distances compare the first ten."""

    relevant_above: float = Field(default=0.25, ge=0, le=1)
    """The `qp_relevance` above which a link counts as relevant in `post_classes`."""
