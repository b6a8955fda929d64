"""Rank a list of links for a query, with no lake and no network."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial

from groundswell.app.cli.ingest import add_map_option, parse_mapping
from groundswell.app.cli.options import add_format_option, settings_from

BRIEF_COLUMNS = ["rank", "score", "url", "reasons"]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="one link a line, or CSV, JSON or Parquet with a url column")
    parser.add_argument("--query", metavar="TEXT", required=True, help="the links' subject, as for `collect`")
    parser.add_argument("--since", metavar="TIME", help="when the event began, for earliness")
    parser.add_argument("--near", metavar="PLACE", help='its epicentre, for nearness: "Flint, MI" or 43.01,-83.69')
    add_map_option(parser)
    add_format_option(parser)
    study = parser.add_argument_group("combination study")
    study.add_argument("--study", metavar="FILE", help="compare every choice of up to 3 proxies with these seeds")
    study.add_argument("--top", metavar="K", type=int, default=10, help="seeds that each choice takes (default: 10)")


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.stages.seeds.method.norm import collection_score
    from groundswell.stages.seeds.standalone import rank_links, study_links, subject_of

    settings, report = settings_from(args), partial(print, file=sys.stderr)
    subject = subject_of(args.query, since=args.since, near=args.near)
    seeds = rank_links(args.file, subject, settings, mapping=parse_mapping(args.map), report=report)
    if args.study:
        print_rows(study_links(seeds, args.study, settings, top=args.top, report=report), args.format)
        return
    print_rows(seeds.select(BRIEF_COLUMNS) if args.format == "table" else seeds, args.format)
    if args.format == "table" and settings.seeds.uses_norm:
        report(
            f"The list as a whole scores {collection_score(seeds, settings.seeds.chosen, settings.seeds.flipped):.3f}."
        )
