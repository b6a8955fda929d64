"""What an export tells its caller."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from groundswell.paths import LakePath
from groundswell.text.counts import counted

COUNTS = ("n_seeds", "n_added", "n_retried", "n_retracted", "n_dropped", "n_over_budget", "n_held", "n_outside_remit")


@dataclass(frozen=True)
class Export:
    night: date
    folder: LakePath
    latest: LakePath | None
    """The stable path, if it leads to this night."""
    is_rebuilt: bool
    manifest: dict[str, Any]
    replaced: LakePath | None = None
    """Where the night's earlier export is kept."""

    def collections(self) -> pl.DataFrame:
        """The counts of each collection that has a folder."""
        rows = [{"collection": name, **known} for name, known in self.manifest["collections"].items()]
        schema = {"collection": pl.String, **dict.fromkeys(COUNTS, pl.Int64), "crawl_frequency": pl.String}
        counts = pl.DataFrame(rows, schema).drop_nulls("n_seeds")
        return counts if counts["n_outside_remit"].sum() else counts.drop("n_outside_remit")

    def describe(self) -> str:
        counts, previous = self.manifest["counts"], self.manifest["previous_night"]
        seeds = f"{counted(counts['n_seeds'], 'seed')}"
        if previous:
            seeds += f", {counts['n_added']:,} new since {previous}"
        if counts["n_retried"]:
            seeds += f", {counts['n_retried']:,} to try again"
        if counts["n_retracted"]:
            seeds += f", and {counts['n_retracted']:,} retracted"
        done = f"Rebuilt {self.night} from its saved matrix" if self.is_rebuilt else f"Exported {self.night}"
        lines = [f"{done}: {seeds}.", f"The list is {(self.latest or self.folder) / 'seeds.txt'}"]
        lines += [f"The export that this replaces is kept in {self.replaced}"] * bool(self.replaced)
        return "\n".join(lines if self.is_rebuilt else [*lines, *self._advice()])

    def _advice(self) -> list[str]:
        known = self.manifest["collections"]
        n_held, n_shared, n_short = (self.manifest["counts"][f"n_{name}"] for name in ("held", "shared", "short_links"))
        n_late = sum(each["n_after_cutoff"] for each in known.values())
        n_done = sum("n_seeds" not in each and not (each["is_dismissed"] or each["part_of"]) for each in known.values())
        unranked = [name for name, each in known.items() if not each["ranked_on"] and each.get("n_seeds") == 0]
        ailing = [f"{each['source']} ({each['state']})" for each in self.manifest["sources"] if each["silent_since"]]
        budgets = self.manifest["settings"]["export"]["collection_budgets"]
        unknown = [name for name in budgets if name.lower() not in map(str.lower, known)]
        reasons = [f"\n  {n:,}: {reason.partition(': ')[2]}" for reason, n in self.manifest["outside_remit"].items()]
        n_outside = self.manifest["counts"]["n_outside_remit"]
        advice = {
            f"Seeds outside the remit, which only a pin lets in: {n_outside:,}.{''.join(reasons[:5])}": n_outside,
            "There is no collection. `groundswell collect` opens one, and `groundswell run` ranks it.": not known,
            f"Not ranked yet, or without links: {', '.join(unranked)}. `groundswell run` ranks them.": unranked,
            f"Seeds that several collections have, and that this list has once: {n_shared:,}.": n_shared,
            f"Short links, which may lead anywhere until `groundswell crawl` resolves them: {n_short:,}.": n_short,
            f"Personal posts held back: {n_held:,}. `groundswell review` lists them.": n_held,
            f"Links posted after the cut-off, which wait for a later night: {n_late:,}.": n_late,
            f"Closed collections with nothing left to hand over: {n_done:,}.": n_done,
            f"export.collection_budgets names no collection with: {', '.join(unknown)}.": unknown,
            f"Sources that are not delivering: {', '.join(ailing)}.": ailing,
        }
        return [line for line, applies in advice.items() if applies]
