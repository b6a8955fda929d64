"""Keeps a lake small and fast, and takes off its disk what was deleted, forgotten or kept long enough."""

from groundswell.ops.maintenance.change_log import ChangeLog
from groundswell.ops.maintenance.flow import maintain
from groundswell.ops.maintenance.forgetting import forget, forgotten_authors, lift

__all__ = ["ChangeLog", "forget", "forgotten_authors", "lift", "maintain"]
