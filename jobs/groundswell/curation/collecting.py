"""What `collect` does: opens, changes, fills or closes a collection."""

from os import PathLike
from pathlib import Path

from groundswell.config import Settings
from groundswell.errors import InputError, SettingsError
from groundswell.lake import Lake
from groundswell.stages.collections import curated, openings
from groundswell.stages.collections.method.areas import LARGEST, Area
from groundswell.stages.collections.method.opening import end_of
from groundswell.stages.seeds.link_lists import Links, Report, read_links
from groundswell.text.counts import counted
from groundswell.times import Period, TimeLike


def collect(
    settings: Settings,
    name: str,
    *,
    query: str | None = None,
    since: TimeLike = None,
    area: str | PathLike[str] | None = None,
    links: Links | None = None,
    close: bool = False,
    say: Report,
) -> None:
    """`area` is GeoJSON, or its file. All input is read before anything is stored."""
    is_defined = any(value is not None for value in (query, since, area))
    if close:
        if is_defined or links is not None:
            raise SettingsError("--close takes no other option. Change the collection first, then close it.")
        openings.close_by_hand(Lake.open(settings), name)
        say(f"Closed '{name}'. Its posts, candidates and seeds stay.")
        return
    start, zones = Period.of(since).start, None
    if area is not None:
        zones = Area.of(area if isinstance(area, str) and area.lstrip().startswith("{") else _area_file(Path(area)))
    found_in = Path(links).name if isinstance(links, str | PathLike) else "a list"
    usable = None if links is None else read_links(links, settings, {}, say)
    if usable is not None and usable.is_empty():
        raise InputError(f"There is no usable link in {found_in}.")
    lake = Lake.open(settings, create=True)
    if is_defined or usable is None or not openings.exists(lake, name):
        row = openings.open_by_hand(lake, name, query, start, zones)
        posts = f"posts about '{row['query']}'" if row["query"] else "every post"
        beginning = f" from {row['since']:%Y-%m-%d %H:%M} UTC" if row["since"] else ""
        say(f"'{name}' is open, and takes {posts}{beginning}.")
    if usable is not None:
        n_added = curated.add_links(lake, name, usable["posted_url"], found_in)
        say(f"Added {counted(n_added, 'new link')} to '{name}'.")
    if end_of(openings.opening(lake, name)):
        say(f"`groundswell run` ranks them. None is fetched until `groundswell collect {name}` opens it again.")
    else:
        say("`groundswell run` gathers its posts and links, and `groundswell crawl` fetches them.")


def _area_file(path: Path) -> bytes:
    """No more than it takes to tell that it is too large."""
    with path.open("rb") as file:
        return file.read(LARGEST + 1)
