"""Finds a configured source and the code behind it."""

from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any

from groundswell.config import Settings
from groundswell.config.crawl import SourceOptions, options_type
from groundswell.errors import SettingsError, suggestion
from groundswell.sources.base import Source


def chosen(settings: Settings, names: Iterable[str] | str | None) -> dict[str, SourceOptions]:
    sources = settings.crawl.sources
    if not sources:
        raise SettingsError("No source is configured. Run `groundswell init`, or add a [crawl.sources.NAME] table.")
    names = list(sources) if names is None else [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in sources:
            raise SettingsError(f"There is no source '{name}'. {suggestion(name, sources)}")
    return {name: sources[name] for name in names}


def source_class(type_name: str) -> type[Source[Any]]:
    implementation: type[Source[Any]] = resolve_name(options_type(type_name).implementation)
    return implementation


def source_of(options: SourceOptions) -> Source[Any]:
    return source_class(options.type)(options)
