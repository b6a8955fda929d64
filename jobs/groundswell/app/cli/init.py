"""Writes a short, commented groundswell.toml."""

import json
import os
import re
import sys
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path

from groundswell.errors import SettingsError

Table = dict[str, str | list[str]]

HEAD = """\
# Groundswell's settings. docs/settings.md lists them all, with each source's options.
{stream}
[lake]
# A relative path starts from this file's folder.
path = {lake}

[net]
# An email address or URL, sent with every request so that a server's owner can reach you.
{contact}

# One table for each source. `groundswell crawl` polls them once, and `groundswell status` shows how they are doing.
"""
EXAMPLES = """
# [crawl.sources.fediverse]
# type = "mastodon"
# server = "mastodon.example"

# [crawl.sources.news]
# type = "feed"
# urls = ["https://news.example/feed.xml"]
"""


def configure(parser: ArgumentParser) -> None:
    sources = parser.add_argument_group("sources", "None needs a key. The first three may be repeated.")
    sources.add_argument("--mastodon", metavar="SERVER", action="append", default=[], help="a server's public timeline")
    sources.add_argument("--feed", metavar="URL", action="append", default=[], help="an RSS, Atom or JSON feed")
    sources.add_argument("--opml", metavar="FILE", action="append", default=[], help="the feeds in an OPML export")
    sources.add_argument("--bluesky", action="store_true", help="all of Bluesky, millions of posts a day")
    sources.add_argument("--hackernews", action="store_true", help="Hacker News stories and comments")
    parser.add_argument("--contact", metavar="ADDRESS", help="how a server's owner can reach you")
    parser.add_argument("--print", action="store_true", help="print the settings instead of writing the file")


def execute(args: Namespace) -> None:
    from groundswell.config.loading import DEFAULT_FILE, FILE_VARIABLE, validated

    if args.set:
        raise SettingsError("init does not take --set. Write the file first, then add the setting to it.")
    sources = _sources(args)
    text = HEAD.format(
        stream=f"stream = {_toml(args.stream)}\n" if args.stream else "",
        lake=_toml(_lasting(args.lake) if args.lake else "lake"),
        contact=f"contact = {_toml(args.contact)}" if args.contact else '# contact = "you@example.org"',
    )
    for name, table in sources.items():
        text += f"\n[crawl.sources.{name}]\n" + "".join(f"{key} = {_toml(value)}\n" for key, value in table.items())
    text += "" if sources else EXAMPLES
    validated(tomllib.loads(text))
    if args.print:
        print(text, end="")
        return
    path = Path(args.config or os.environ.get(FILE_VARIABLE) or DEFAULT_FILE).expanduser()
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise SettingsError(f"{path} exists, and is left as it is. --print shows tables to copy into it.") from None
    print(
        f"Wrote {path}. {'Next' if sources else 'Name a source in it, then'} run `groundswell crawl`.", file=sys.stderr
    )


def _lasting(lake: str) -> str:
    """The same lake from any working folder."""
    return lake if "://" in lake else str(Path(lake).expanduser().absolute())


def _sources(args: Namespace) -> dict[str, Table]:
    from groundswell.sources.feed.opml import feed_urls

    given: list[tuple[str, Table]] = [
        *((_host(server), {"type": "mastodon", "server": server}) for server in dict.fromkeys(args.mastodon)),
        *(
            (_host(url), {"type": "feed", "urls": [url if "://" in url else f"https://{url}"]})
            for url in dict.fromkeys(args.feed)
        ),
        *((Path(file).stem, {"type": "feed", "urls": feed_urls(Path(file).expanduser())}) for file in args.opml),
        *((kind, {"type": kind}) for kind in ("bluesky", "hackernews") if getattr(args, kind)),
    ]
    sources: dict[str, Table] = {}
    for label, table in given:
        name = stem = re.sub("[^a-z0-9]+", "-", label.lower()).strip("-")[:56] or str(table["type"])
        number = 1
        while name in sources:
            name = f"{stem}-{(number := number + 1)}"
        sources[name] = table
    return sources


def _host(address: str) -> str:
    return re.split("[/:?#]", re.sub(r"^(\w+://)?([^/@]*@)?(www\.)?", "", address))[0]


def _toml(value: str | list[str]) -> str:
    """JSON's strings are also TOML's."""
    if isinstance(value, list) and len(value) > 1:
        return "[\n" + "".join(f"    {_toml(item)},\n" for item in value) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
