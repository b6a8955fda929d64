"""Print the state of runs, sources and exports for Prometheus."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from groundswell.app.cli.options import settings_from


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="FILE", type=Path, help="replace this file at once, for a textfile collector"
    )


def execute(args: Namespace) -> None:
    from groundswell.ops.monitoring.metrics import metrics, write_metrics

    if args.output:
        write_metrics(settings_from(args), args.output)
    else:
        sys.stdout.write(metrics(settings_from(args)).decode())
