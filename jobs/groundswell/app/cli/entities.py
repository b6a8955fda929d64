"""Build the entity index from Wikipedia's dumps of titles and redirects."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dumps",
        metavar="FILE",
        nargs="+",
        type=Path,
        help="page.sql.gz with redirect.sql.gz, or all-titles-in-ns0.gz; all of one wiki and date",
    )
    parser.add_argument(
        "--output", metavar="FILE", type=Path, default=Path("entities.index"), help="default: entities.index"
    )


def execute(args: Namespace) -> None:
    from groundswell.ingest.entities.build import build_index

    target = args.output.expanduser().absolute()
    built = build_index(args.dumps, target)
    print(
        f"Read {built.n_titles:,} titles, {built.n_redirects:,} of them folded onto another. "
        f"Wrote {built.n_phrases:,} phrases to {target} ({target.stat().st_size / 1e6:,.1f} MB).\n"
        f"Use it with --set tags.entity_index={target}",
        file=sys.stderr,
    )
