"""What every section of the settings shares."""

import re
from datetime import timedelta
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, PlainSerializer

UNIT_SECONDS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    if match := re.fullmatch(r"(\d{1,6})\s*([dhms])", str(value).strip().lower()):
        return timedelta(seconds=int(match[1]) * UNIT_SECONDS[match[2]])
    raise ValueError("write a whole number and a unit, such as 30s, 15m, 6h or 1d")


def format_duration(duration: timedelta) -> str:
    seconds = int(duration.total_seconds())
    return next(f"{seconds // size}{unit}" for unit, size in UNIT_SECONDS.items() if seconds % size == 0)


def checked_name(name: str) -> str:
    """Names become folder names, so they are kept to what every file system and query engine takes."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise ValueError("use up to 64 letters, digits, '_', '.' and '-', starting with a letter or digit")
    return name


def _known_zone(name: str) -> str:
    if name != "UTC" and name not in available_timezones():
        raise ValueError("use a name from the time zone database, such as Europe/Berlin or America/New_York")
    return name


def _listed(value: object) -> object:
    """Lets `--set key=a,b` stand for the TOML list, whose quotes a shell would eat."""
    if isinstance(value, str):
        return [item.strip() for item in value.strip("[]").split(",") if item.strip()]
    return value


Duration = Annotated[timedelta, BeforeValidator(parse_duration), PlainSerializer(format_duration, when_used="json")]
CommaSeparated = BeforeValidator(_listed)
TimeZone = Annotated[str, AfterValidator(_known_zone)]


class Section(BaseModel):
    """A field's docstring becomes its entry in docs/settings.md."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )
