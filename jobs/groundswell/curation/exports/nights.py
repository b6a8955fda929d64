"""A night is named for the local date of its cut-off."""

from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from groundswell.config.export import ExportSettings
from groundswell.curation.exports.matrix import read_facts
from groundswell.errors import SettingsError
from groundswell.paths import LakePath
from groundswell.times import DAY

# An archive may not have collected a night's delta yet, so for this long an export corrects that night.
JUST_ENDED = timedelta(hours=1)
CORRECTABLE_FOR = timedelta(hours=12)


def cutoff_of(night: date, settings: ExportSettings) -> datetime:
    """A time that the clocks repeat is its first occurrence. One that they skip is read on the old clock."""
    return datetime.combine(night, time.fromisoformat(settings.cutoff), ZoneInfo(settings.time_zone)).astimezone(UTC)


def coming_night(now: datetime, settings: ExportSettings) -> date:
    return min(night for night in _around(now) if cutoff_of(night, settings) > now)


def nearest_night(moment: datetime, settings: ExportSettings) -> date:
    return min(_around(moment), key=lambda night: abs(cutoff_of(night, settings) - moment))


def night_meant(
    settings: ExportSettings, night: date | str | None, matrices: dict[date, LakePath], now: datetime
) -> date:
    coming = coming_night(now, settings)
    if night is not None:
        if (asked := parse_night(night)) > coming:
            raise SettingsError(f"The night of {asked} is still to come. The next one is {coming}.")
        return asked
    if not matrices:
        return coming
    # A scheduler that fires at the cut-off means the night that has just ended.
    if (last := max(matrices)) < coming and now - cutoff_of(coming - DAY, settings) < JUST_ENDED:
        return coming - DAY
    if last == coming - DAY:
        facts = read_facts(matrices[last])
        if facts.is_final and now - facts.cutoff < CORRECTABLE_FOR:
            return last
    # After a change of time zone, the last night may be dated later than the coming one.
    return max(last, coming)


def parse_night(night: date | str) -> date:
    try:
        return date.fromisoformat(str(night).strip())
    except ValueError:
        raise SettingsError(f"A night is a date, such as 2013-04-15, and '{night}' is not.") from None


def _around(moment: datetime) -> list[date]:
    return [moment.date() + offset * DAY for offset in range(-2, 3)]
