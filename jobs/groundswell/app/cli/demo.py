"""Run the whole loop offline, against a simulated social server and news sites (default lake: demo-lake)."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from groundswell.errors import SettingsError


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The demo has its own settings: it takes only --lake, and reads no settings file."


def execute(args: Namespace) -> None:
    if args.config or args.set or args.stream:
        raise SettingsError("The demo has its own settings, and takes only --lake.")
    if "://" in (lake := args.lake or "demo-lake"):
        raise SettingsError("The demo runs offline, so --lake must be a folder.")
    from groundswell.app.cli.demo_findings import print_findings
    from groundswell.app.cli.summary import say
    from groundswell.app.demo.tour import take_tour

    print_findings(take_tour(Path(lake).expanduser(), say).settings)
