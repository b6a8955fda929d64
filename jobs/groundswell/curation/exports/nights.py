"""A night is named for the local date of its cut-off."""

from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from groundswell.config.export import ExportSettings
from groundswell.errors import SettingsError
from groundswell.times import DAY


def cutoff_of(night: date, settings: ExportSettings) -> datetime:
    """A time that the clocks repeat is its first occurrence. One that they skip is read on the old clock."""
    return datetime.combine(night, time.fromisoformat(settings.cutoff), ZoneInfo(settings.time_zone)).astimezone(UTC)


def coming_night(now: datetime, settings: ExportSettings) -> date:
    return min(night for night in _around(now) if cutoff_of(night, settings) > now)


def nearest_night(moment: datetime, settings: ExportSettings) -> date:
    return min(_around(moment), key=lambda night: abs(cutoff_of(night, settings) - moment))


def parse_night(night: date | str) -> date:
    try:
        return date.fromisoformat(str(night).strip())
    except ValueError:
        raise SettingsError(f"A night is a date, such as 2013-04-15, and '{night}' is not.") from None


def _around(moment: datetime) -> list[date]:
    return [moment.date() + offset * DAY for offset in range(-2, 3)]
