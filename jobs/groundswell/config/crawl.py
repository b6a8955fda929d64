"""Settings of the crawl, and the base of each source's options."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Annotated, ClassVar, cast

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny

from groundswell.config.plugins import load_plugin, plugin_names
from groundswell.config.section import CommaSeparated, Duration, Section, checked_name
from groundswell.config.services import service_module, service_modules
from groundswell.errors import SettingsError, suggestion

GROUP = "sources"


def _server(address: str) -> str:
    address = address.strip().rstrip("/")
    if not address or any(character.isspace() for character in address):
        raise ValueError("write a host name or a URL")
    return address if "://" in address else f"https://{address}"


def _variable(name: str) -> str:
    if not (name.isidentifier() and name.isupper()):
        raise ValueError("name an environment variable, in capitals. The secret itself does not belong in settings")
    return name


Server = Annotated[str, AfterValidator(_server)]
Variable = Annotated[str, AfterValidator(_variable)]
Words = Annotated[tuple[str, ...], CommaSeparated]
Addresses = Annotated[tuple[Annotated[str, Field(pattern="^(?i:https?)://")], ...], CommaSeparated, Field(min_length=1)]


class SourceOptions(Section):
    """The base of every source's options. Its module is imported whenever settings are read, so keep that light."""

    implementation: ClassVar[str]
    """`module:Class` of the source. It is imported only to crawl."""

    delay: ClassVar[timedelta] = timedelta(0)
    """How far behind the present the service is when all is well."""

    type: str
    """A built-in type, or an installed plugin's."""

    lookback: Duration = timedelta(hours=1)
    """How far back the first poll reaches."""

    def query_for(self, phrase: str) -> str:
        """What to search for, to find posts with this phrase."""
        return phrase

    def can_look_up(self, post_id: str) -> bool:
        """Whether it can be asked for the thread of this post of its service."""
        return True

    def home_suffix(self) -> str | None:
        """How the names of its own authors end, where a service has many servers. It is asked about them first."""
        return None


def options_type(name: str) -> type[SourceOptions]:
    if built_in := service_module(name, "options"):
        return cast(type[SourceOptions], built_in.Options)
    if name not in (installed := plugin_names(GROUP)):
        problem = f"unknown type '{name}'" if name else "it needs a type"
        raise _unknown(problem, name, [*sorted(service_modules("options")), *installed])
    try:
        options = load_plugin(GROUP, name, type, {})
    except SettingsError as error:
        raise ValueError(_as_clause(str(error))) from None
    if not issubclass(options, SourceOptions):
        raise ValueError(f"the source '{name}' must name a subclass of SourceOptions")
    return options


def _unknown(problem: str, name: str, known: Iterable[str]) -> ValueError:
    return ValueError(f"{problem} ({_as_clause(suggestion(name, known))})")


def _as_clause(sentence: str) -> str:
    """The loader begins the sentence and ends it."""
    return sentence[0].lower() + sentence[1:].rstrip(".")


def _typed(table: object) -> object:
    if not isinstance(table, dict):
        return table
    options = options_type(str(table.get("type", "")))
    for name in table:
        if name not in options.model_fields:
            raise _unknown(f"unknown option '{name}'", name, options.model_fields)
    return options.model_validate(table)


SourceName = Annotated[str, AfterValidator(checked_name)]


class CrawlSettings(Section):
    sources: dict[SourceName, SerializeAsAny[Annotated[SourceOptions, BeforeValidator(_typed)]]] = Field({})
    """One table for each source, `[crawl.sources.NAME]`. Each type's options are [below](#source-options)."""

    every: Duration = Field(timedelta(minutes=5), gt=timedelta(0))
    """How often sources are polled: the crawl DAG's schedule, and what `status` expects of your own scheduler."""

    max_time: Duration = timedelta(minutes=4)
    """After this long a poll begins no further page. The next poll continues from there."""

    max_pages: int = Field(1000, ge=1)
    """The most pages that one poll takes from one timeline, listing or feed."""

    recheck_for: Duration = timedelta(days=2)
    """How long a post is asked for again, at growing intervals, to notice edits and deletions that go unannounced."""

    recheck_pages: int = Field(60, ge=0)
    """The most pages that one poll of a source spends on that."""

    keep_responses_for: Duration = Field(timedelta(days=30), gt=timedelta(0))
    """How long a source's files stay in `warc/api/`. They allow a rebuild."""
