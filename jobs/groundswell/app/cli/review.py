"""Accept, reject, pin or block seeds, or list those that are held for review."""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import TYPE_CHECKING

from groundswell.app.cli.options import add_format_option, settings_from
from groundswell.errors import SettingsError
from groundswell.text.counts import counted

if TYPE_CHECKING:
    import polars as pl

ACTIONS = {
    "held": ("", "list the personal posts that wait for a decision (the default)"),
    "accept": ("TARGET...", "let it be exported, within the budgets"),
    "reject": ("TARGET...", "leave it out, unless a narrower decision lets it in"),
    "pin": ("TARGET...", "export it whatever its rank, even if it is no candidate"),
    "block": ("TARGET...", "leave it out, whatever else is decided"),
    "undo": ("TARGET...", "remove the decision; or, given `last` or a change's id, take that change back"),
    "decisions": ("", "list the decisions"),
    "history": ("[TARGET...]", "list who changed which decision, and when"),
    "sheet": ("FILE", "write a .csv or .ods sheet to fill in"),
    "import": ("FILE", "record the decisions in a CSV, ODS or Excel file"),
}
MOST_TOLD = 10


def configure(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [ACTION] [TARGET... | FILE] [options]"
    parser.formatter_class = RawDescriptionHelpFormatter
    lines = [f"  {f'{name} {takes}':<21}{does}" for name, (takes, does) in ACTIONS.items()]
    parser.epilog = "\n".join(["actions:", *lines])
    # With nargs="?" or "*", argparse would refuse a target that follows an option.
    parser.add_argument("action", metavar="ACTION", choices=ACTIONS, default="held", help="see below").required = False
    parser.add_argument(
        "targets", metavar="TARGET", nargs="+", default=[], help="a URL, or a domain with its subdomains"
    ).required = False
    parser.add_argument("--collection", metavar="NAME", help="only this collection (default: all)")
    parser.add_argument("--domain", action="store_true", help="take each URL to mean its whole host")
    parser.add_argument("--note", metavar="TEXT", help="why; kept with the decision, and never exported")
    parser.add_argument(
        "--top", metavar="N", type=int, default=0, help="for held and sheet: also each collection's N best seeds"
    )
    parser.add_argument("--curator", metavar="NAME", help="who decides (default: your login name)")
    parser.add_argument(
        "--newer",
        choices=["stop", "keep", "replace"],
        default="stop",
        help="for import: what to do about decisions made after the sheet (default: stop, and list them)",
    )
    add_format_option(parser)


def execute(args: Namespace) -> None:
    from groundswell.app.cli.output import print_rows
    from groundswell.curation import review

    settings, action, targets, name = settings_from(args), args.action, args.targets, args.collection
    takes = ACTIONS[action][0]
    if (bool(targets) != bool(takes) and action != "history") or (takes == "FILE" and len(targets) > 1):
        raise SettingsError(f"Write: groundswell review {action} {takes}".rstrip())
    if action == "held":
        rows = review.held(settings, collection=name, top=args.top)
        if rows.is_empty() and args.format == "table":
            say("No seed is held for review. `groundswell review --top 20` lists each collection's best.")
        else:
            print_rows(rows.drop("reasons") if args.format == "table" else rows, args.format)
    elif action == "decisions":
        print_rows(review.decisions(settings, collection=name), args.format)
    elif action == "sheet":
        n_rows = review.write_sheet(settings, targets[0], collection=name, top=args.top)
        say(f"Wrote {counted(n_rows, 'seed')} to {targets[0]}.")
        if n_rows:
            say("Fill in its decision column, then give it to `groundswell review import`.")
        elif not args.top:
            say("No seed is held for review. Add `--top 50` for each collection's best.")
    elif action == "history":
        rows = review.history(settings, targets, collection=name, as_domain=args.domain)
        print_rows(rows.drop("decided_at", "kind") if args.format == "table" else rows, args.format)
    elif action == "import":
        _tell(review.import_sheet(settings, targets[0], collection=name, curator=args.curator, newer=args.newer))
    elif action == "undo":
        _tell_undone(review.undo(settings, targets, collection=name, as_domain=args.domain, curator=args.curator))
    else:
        options = {"collection": name, "as_domain": args.domain, "note": args.note, "curator": args.curator}
        _tell(review.decide(settings, action, targets, **options))


def say(line: str) -> None:
    print(line, file=sys.stderr)


def _tell(made: "pl.DataFrame") -> None:
    from groundswell.curation.review.wording import decision_in_words

    for row in made.head(MOST_TOLD).to_dicts():
        say(f"Now {decision_in_words(row)}. It matches {counted(row['n_seeds'], 'current seed')}.")
    if made.height > MOST_TOLD:
        say(f"Recorded {made.height - MOST_TOLD:,} more.")
    for row in made.drop_nulls("blocked_by").to_dicts():
        say(f"{row['target']} stays out until the block on {row['blocked_by']} is undone.")
    if change := next(iter(made["change"].drop_nulls()), None):
        say(f"The next `groundswell export` applies this. `groundswell review undo {change}` takes it back.")
    else:
        say("No decision has changed.")


def _tell_undone(rows: "pl.DataFrame") -> None:
    from groundswell.curation.review.wording import decision_in_words

    undone = [row for row in rows.to_dicts() if row.get("is_undone", True)]
    for row in undone[:MOST_TOLD]:
        if restored := row.get("restored"):
            say(f"Once more {decision_in_words(row | {'decision': restored})}.")
        else:
            say(f"No longer {decision_in_words(row)}.")
    if len(undone) > MOST_TOLD:
        say(f"Undid {len(undone) - MOST_TOLD:,} more.")
    if n_left := rows.height - len(undone):
        say(f"Left {counted(n_left, 'target')} that someone has decided on since.")
