"""The part of a stream's results that stays as it is, because the posts it rests on have expired."""

from datetime import date, datetime
from typing import Any

from pydantic import BaseModel

from groundswell.errors import SettingsError
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.paths import LakePath


class Seal(BaseModel):
    before: datetime
    """A midnight. Windows that start before it are never computed again."""
    stories_basis: str | None = None
    """What the saved state of the stories was computed under. None if that stage had not run."""
    has_events: bool = False
    post_days: dict[date, str] = {}
    """The version that each sealed day's posts had, as collections see them."""
    collections: dict[str, dict[str, Any]] = {}
    """What each collection had made of its sealed days, as in that stage's cache."""

    def state_file(self, lake: Lake, stage: str) -> LakePath:
        """A sequential stage's checkpoint at `before`. Unlike its others, this one cannot be made again."""
        return seal_folder(lake) / f"{self.before.date()}.{stage}"

    def refusal(self, lake: Lake) -> SettingsError:
        return SettingsError(
            f"Stream '{lake.stream}' cannot be computed again under other settings: its posts have expired, and its "
            f"results before {self.before.date()} are sealed. Try them under another name with --publish-as NAME."
        )


def read_seal(lake: Lake) -> Seal | None:
    """Read it after the posts. It is written before they go, so missing posts are then never taken for a change."""
    path = seal_folder(lake) / "seal.json"
    return Seal.model_validate_json(path.read_bytes()) if path.exists() else None


def write_seal(lake: Lake, seal: Seal) -> None:
    with replacing(seal_folder(lake) / "seal.json") as draft:
        draft.write_text(seal.model_dump_json(), encoding="utf-8")


def seal_folder(lake: Lake) -> LakePath:
    return lake.folder("store", "seals")
