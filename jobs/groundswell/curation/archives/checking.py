"""All that is fetched before an export."""

from datetime import date

from groundswell.config import Settings
from groundswell.curation.archives.lookups import look_up
from groundswell.curation.archives.rechecks import recheck


def check_seeds(settings: Settings, night: date | str | None = None) -> str:
    """Returns what was found. Re-checks come first, since a page that has changed is looked up again."""
    return f"{recheck(settings).describe()}\n{look_up(settings, night).describe()}"
