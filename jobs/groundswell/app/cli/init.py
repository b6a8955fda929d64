"""Write a short, commented groundswell.toml, and try each source that it names."""

import json
import os
import re
import sys
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from groundswell.errors import SettingsError
from groundswell.text.counts import counted

if TYPE_CHECKING:
    from groundswell.config import Settings
    from groundswell.crawl.checking import Trial

Table = dict[str, str | list[str]]

HEAD = """\
# Groundswell's settings. docs/settings.md lists them all, with each source's options.
{stream}
[lake]
# A relative path starts from this file's folder.
path = {lake}

[net]
# An email address or URL, sent with every request so that a server's owner can reach you.
{net}
# One table for each source. `groundswell crawl` polls them once, and `groundswell status` shows how they are doing.
"""
MOST_ERRORS_SHOWN = 10
EXAMPLES = """
# [crawl.sources.fediverse]
# type = "mastodon"
# server = "mastodon.example"

# [crawl.sources.news]
# type = "feed"
# urls = ["https://news.example/feed.xml"]
"""


def configure(parser: ArgumentParser) -> None:
    sources = parser.add_argument_group("sources", "None needs a key. The first five may be repeated.")
    sources.add_argument("--site", metavar="URL", action="append", default=[], help="a site's feeds and news sitemaps")
    sources.add_argument("--mastodon", metavar="SERVER", action="append", default=[], help="a server's public timeline")
    sources.add_argument("--hashtag", metavar="TAG", action="append", default=[], help="follow it there instead")
    sources.add_argument("--feed", metavar="URL", action="append", default=[], help="an RSS, Atom or JSON feed")
    sources.add_argument("--opml", metavar="FILE", action="append", default=[], help="the feeds in an OPML export")
    sources.add_argument("--bluesky", action="store_true", help="all of Bluesky, millions of posts a day")
    sources.add_argument("--hackernews", action="store_true", help="Hacker News stories and comments")
    parser.add_argument("--contact", metavar="ADDRESS", help="how a server's owner can reach you")
    parser.add_argument("--no-check", action="store_true", help="make no request to try the sources")
    parser.add_argument("--print", action="store_true", help="print the settings instead of writing the file")


def execute(args: Namespace) -> None:
    from groundswell.config.loading import DEFAULT_FILE, FILE_VARIABLE

    path = Path(args.config or os.environ.get(FILE_VARIABLE) or DEFAULT_FILE).expanduser()
    if path.exists() and not args.print:
        raise SettingsError(f"{path} exists, and is left as it is. --print shows tables to copy into it.")
    if args.hashtag and not args.mastodon:
        raise SettingsError("--hashtag needs a server to follow it on. Add --mastodon SERVER.")
    if args.site and args.no_check:
        raise SettingsError("--site has to fetch the site, so it does not go with --no-check.")
    sources = _sources(args)
    settings = _validated(_text(args, sources))
    if (sources or args.site) and not args.no_check:
        _check(settings, sources, [_address(site) for site in dict.fromkeys(args.site)])
    text = _text(args, sources)
    if args.print:
        print(text, end="")
        return
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    _say(f"Wrote {path}. {'Next' if sources else 'Name a source in it, then'} run `groundswell crawl`.")


def _text(args: Namespace, sources: dict[str, Table]) -> str:
    from groundswell.config.loading import parse_override

    net: dict[str, Any] = {"contact": args.contact} if args.contact else {}
    for key, value in map(parse_override, args.set):
        if not re.fullmatch(r"net\.\w+", key) or value is None:
            raise SettingsError("init takes --set only for a value in [net]. Write the file, then add the setting.")
        net[key.removeprefix("net.")] = value
    text = HEAD.format(
        stream=f"stream = {_toml(args.stream)}\n" if args.stream else "",
        lake=_toml(_lasting(args.lake) if args.lake else "lake"),
        net='# contact = "you@example.org"\n' * ("contact" not in net) + _assignments(net),
    )
    tables = "".join(f"\n[crawl.sources.{name}]\n{_assignments(table)}" for name, table in sources.items())
    return text + (tables or EXAMPLES)


def _validated(text: str) -> "Settings":
    from groundswell.config.loading import validated

    return validated(tomllib.loads(text))


def _check(settings: "Settings", sources: dict[str, Table], sites: list[str]) -> None:
    """Adds what the sites have to `sources`. A source that fails stays, since it may be down only for now."""
    from groundswell.crawl.checking import check

    trials, explored = check(settings.net, settings.crawl.sources, sites)
    for name, tried in trials.items():
        _tell(name, tried)
    for site in explored:
        for kind, tried in site.found.items():
            label = _host(site.url) + "-sitemap" * (kind == "sitemap")
            _tell(_add(sources, label, {"type": kind, "urls": [trial.lane for trial in tried]}), tried)
        if not site.found:
            _say(f"{_host(site.url)}: no feed and no news sitemap was found.")
        elif site.remarks:
            _say(f"{_host(site.url)}: something was left out.")
        for remark in site.remarks:
            _say(f"  {remark}")
    if not sources:
        raise SettingsError("There is no source to write. If you know a feed's address, give it with --feed.")


def _tell(name: str, trials: "list[Trial]") -> None:
    errors = [trial.error for trial in trials if trial.error]
    n_posts, n_withheld = sum(trial.n_posts for trial in trials), sum(trial.n_withheld for trial in trials)
    withheld = f", and withheld {n_withheld:,} for lack of consent" * bool(n_withheld)
    works = f"works, but {len(errors)} of its {len(trials)} parts do not" if errors else "works"
    gave = f"A first look found {counted(n_posts, 'post')}{withheld}."
    _say(f"{name}: does not work now." if len(errors) == len(trials) else f"{name}: {works}. {gave}")
    distinct = list(dict.fromkeys(errors))
    for error in distinct[:MOST_ERRORS_SHOWN]:
        _say(f"  {error}")
    if distinct[MOST_ERRORS_SHOWN:]:
        _say("  After a crawl, the table `cursors` has the other errors.")


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _lasting(lake: str) -> str:
    """The same lake from any working folder."""
    return lake if "://" in lake else str(Path(lake).expanduser().absolute())


def _sources(args: Namespace) -> dict[str, Table]:
    from groundswell.sources.feed.discovery import feed_urls

    tags = list(dict.fromkeys(tag for given in args.hashtag for tag in re.findall(r"[^\s,#]+", given)))
    mastodon: Table = {"hashtags": tags} if tags else {}
    sources: dict[str, Table] = {}
    for server in dict.fromkeys(args.mastodon):
        _add(sources, _host(server), {"type": "mastodon", "server": server, **mastodon})
    for url in dict.fromkeys(args.feed):
        _add(sources, _host(url), {"type": "feed", "urls": [_address(url)]})
    for file in args.opml:
        _add(sources, Path(file).stem, {"type": "feed", "urls": feed_urls(Path(file).expanduser())})
    for kind in ("bluesky", "hackernews"):
        if getattr(args, kind):
            _add(sources, kind, {"type": kind})
    return sources


def _add(sources: dict[str, Table], label: str, table: Table) -> str:
    name = stem = re.sub("[^a-z0-9]+", "-", label.lower()).strip("-")[:56] or str(table["type"])
    number = 1
    while name in sources:
        name = f"{stem}-{(number := number + 1)}"
    sources[name] = table
    return name


def _address(given: str) -> str:
    return given if "://" in given else f"https://{given}"


def _host(address: str) -> str:
    return re.split("[/:?#]", re.sub(r"^(\w+://)?([^/@]*@)?(www\.)?", "", address))[0]


def _assignments(table: dict[str, Any]) -> str:
    return "".join(f"{key} = {_toml(value)}\n" for key, value in table.items())


def _toml(value: object) -> str:
    """JSON's strings are also TOML's."""
    if isinstance(value, list) and len(value) > 1:
        return "[\n" + "".join(f"    {_toml(item)},\n" for item in value) + "]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")
