"""Saved states of tracking, from which a replay starts. They thin out with age, so a lake keeps a few dozen."""

from groundswell.lake import Lake
from groundswell.paths import LakePath
from groundswell.runtime.checkpoints import Checkpoints

# Raise this when a release changes what tracking gives or a checkpoint holds. It then starts from the first window.
REVISION = 2
THINNING = 4
# For half a year of hourly windows, a replay starts at most 11 days before a change.
EVEN_GAP, N_EVEN = THINNING**4, 16


def boundaries(end: int) -> set[int]:
    """The checkpoints to keep once every window before `end` is done. None that is dropped is wanted again."""
    kept = {THINNING**power: 3 for power in range(12)} | {EVEN_GAP: N_EVEN}
    return {(end // gap - back) * gap for gap, count in kept.items() for back in range(count)}


def checkpoints_of(lake: Lake) -> Checkpoints:
    return Checkpoints(lake.folder("store", "event_checkpoints"), "", f".v{REVISION}")


def spare_aliases(lake: Lake) -> LakePath:
    return checkpoints_of(lake).folder / "aliases.spare"


def tracked_posts(lake: Lake) -> LakePath:
    """The fingerprint of each window's posts, as the checkpoints knew them. The ledger's includes the topics."""
    checkpoints = checkpoints_of(lake)
    return checkpoints.folder / f"posts{checkpoints.suffix}"
