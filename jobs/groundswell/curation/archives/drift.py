"""What one more look at an exported seed adds to what is known of it."""

from datetime import datetime
from typing import Any

from groundswell.stages.collections.links.texts import likeness, words
from groundswell.stages.collections.links.verdicts import Verdict
from groundswell.stages.collections.links.visits import Visit

Row = dict[str, Any]
RUN = 3
SILENT_UNTIL_GONE = 3
LONGEST_WAIT_DAYS = 64


def drift(before: Visit, after: Visit) -> float:
    """1 minus the Jaccard index of their three-word runs. Only the main text counts, so new adverts change nothing."""
    return 1 - likeness(_runs(before), _runs(after))


def checked(
    known: Row, verdict: Verdict, visit: Visit, distance: float | None, min_drift: float, now: datetime, is_online: bool
) -> Row:
    """The seed's next row of `seed_checks`. Silence counts only if some other site answered: `is_online`."""
    state, reason = "gone" if verdict.state == "rejected" and visit.status else verdict.state, verdict.reason
    is_silent = visit.status is None and visit.is_passing
    n_unanswered = (known["n_unanswered"] or 0) + is_online if is_silent else 0
    if n_unanswered >= SILENT_UNTIL_GONE:
        state, reason = "gone", f"its site has not answered {n_unanswered} checks in a row"
    elif state == "rejected":
        state = "unread"
    has_changed = distance is not None and distance >= min_drift
    # A page that has just died may be back tomorrow.
    is_news = has_changed or (state == "gone") != (known["state"] == "gone")
    return known | {
        "state": state,
        "reason": reason,
        "drift": distance,
        "changed_at": now if has_changed else known["changed_at"],
        "checked_at": now,
        "wait_days": 1 if is_news else min(2 * (known["wait_days"] or 1), LONGEST_WAIT_DAYS),
        "watched_since": known["watched_since"] or now,
        "n_checks": (known["n_checks"] or 0) + 1,
        "n_changes": (known["n_changes"] or 0) + has_changed,
        "n_unanswered": n_unanswered,
    }


def _runs(page: Visit) -> set[str]:
    said = [*words(page.title), *words(page.text)]
    return {" ".join(said[place : place + RUN]) for place in range(max(len(said) - RUN + 1, 1))}
