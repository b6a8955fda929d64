"""Settings of reading files."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from groundswell.config.section import Section, TimeZone


def _known_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError("use the name of a text encoding, such as utf-8, cp1252 or shift_jis") from None
    return name


class IngestSettings(Section):
    encoding: Annotated[str, AfterValidator(_known_encoding)] = "utf-8"
    """The encoding of text files that have no byte-order mark, such as `cp1252` for Excel's plain CSV on Windows."""

    timezone: TimeZone = "UTC"
    """The zone of times that name none, such as `America/New_York`."""

    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year in dates like 01/02/2024. Unset, each file's own dates must settle it."""
