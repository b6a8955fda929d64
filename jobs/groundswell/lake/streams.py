"""Settings pinned to a stream, so that an experiment cannot overwrite production."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from pydantic import BaseModel, ValidationError

from groundswell.config import Settings
from groundswell.config.loading import nested, validated
from groundswell.config.pinned import is_pinned, values_of
from groundswell.errors import LakeError, SettingsError
from groundswell.hashing import digest
from groundswell.lake.delta import StoreTable
from groundswell.lake.files import replacing
from groundswell.lake.layout import Lake
from groundswell.lake.runs import has_settings, keep_settings, stored_form
from groundswell.lake.seal import read_seal
from groundswell.paths import LakePath
from groundswell.times import Period

Prefixes = tuple[str, ...]
"""The starts of some settings' dotted names."""

OF_TOPICS = ("tags.", "topics.", "lake.dense", "--stream")
# They make one choice of ranking, so they are replaced together. The seeds need no posts, so a seal is no obstacle.
OF_SEEDS = "seeds."
# Topics are published under this lease too, so that their settings cannot change half way.
PIN_LEASE = "topics"


class Pin(BaseModel):
    settings: dict[str, Any]
    digest: str
    """That of the topics' settings. It is stored, so that a setting added by a later release outdates nothing."""
    posts_from: str
    """The stream whose posts it reads: itself, unless it is an experiment."""
    first_digest: str | None = None
    first_values: dict[str, Any] = {}
    """What the settings that have been replaced were at first, under `first_digest`."""

    def digest_of(self, prefixes: Prefixes) -> str:
        """It changes only when one of these settings does."""
        own = [(key, self.settings.get(key)) for key in sorted(self.first_values) if key.startswith(prefixes)]
        first = self.first_digest or self.digest
        return digest(first, own) if own else first

    def as_settings(self) -> Settings:
        return validated(nested(self.settings))


@dataclass(frozen=True)
class Stream:
    lake: Lake
    settings: Settings
    """The settings given, with the pinned value of every pinned setting that they leave out."""
    pin: Pin
    replaced: Pin | None = None
    """The pin that `pin` takes the place of, once its topics have passed the gate."""
    amended: Pin | None = None
    """The pin that `pin` takes the place of at once, because no topic depends on the difference."""
    conflicts: Mapping[str, str] = field(default_factory=dict)
    """How each setting that was given differs from the pin. Only the stages that depend on one refuse to run."""
    forced: Period | None = None
    """What a stage is to compute again, whatever its ledger says."""

    def is_forced(self, time: pl.Expr) -> pl.Expr:
        return self.forced.holds(time) if self.forced else pl.lit(value=False)

    @property
    def posts_lake(self) -> Lake:
        return replace(self.lake, stream=self.pin.posts_from)

    def refusal(self, prefixes: Prefixes) -> SettingsError | None:
        if not (own := [text for key, text in self.conflicts.items() if key.startswith(prefixes)]):
            return None
        return SettingsError(
            f"Stream '{self.lake.stream}' was computed with other settings: {'; '.join(own)}.\n"
            "Try them under another name with --publish-as NAME, or recompute the stream with --replace."
        )

    def require_pin(self, prefixes: Prefixes) -> None:
        """For a publication: another run must not have replaced these settings since this one began."""
        if (pinned := read_pin(self.lake)) and pinned.digest_of(prefixes) != self.pin.digest_of(prefixes):
            raise changed_meanwhile(self.lake)

    def save_pin(self) -> None:
        """Puts a first or an amended pin in force. A replaced one goes in with its topics."""
        if read_pin(self.lake) not in (None, self.amended):
            return
        with self.lake.lease(PIN_LEASE):
            if read_pin(self.lake) in (None, self.amended):
                write_pin(self.lake, self.pin)

    @classmethod
    def open(cls, settings: Settings, *, publish_as: str | None = None, replace_pin: bool = False) -> "Stream":
        lake = Lake.open(settings)
        original = pinned = read_pin(lake)
        posts_from = original.posts_from if original else lake.stream
        if publish_as:
            settings = validated(settings.model_dump(exclude_unset=True) | {"stream": publish_as})
            lake = Lake.open(settings)
            pinned = read_pin(lake)
        if posts_from != lake.stream and StoreTable(lake, "posts").files():
            raise SettingsError(f"Stream '{lake.stream}' has posts of its own. Publish under another name.")
        if pinned is None:
            if read_seal(lake):
                raise LakeError(f"{_pin_file(lake)} is missing, and the stream is sealed. Restore it from a backup.")
            settings = _overriding(original, settings) if original else settings
            return cls(lake, settings, _new_pin(settings, posts_from))
        differences = _differences(pinned, settings, posts_from)
        if not (differences and replace_pin):
            stream = cls(lake, _inheriting(settings, pinned.settings), pinned, conflicts=differences)
            # They make the windows, which every stage uses.
            if refusal := stream.refusal(OF_TOPICS):
                raise refusal
            return stream
        if (seal := read_seal(lake)) and not all(key.startswith(OF_SEEDS) for key in differences):
            raise seal.refusal(lake)
        settings = _overriding(pinned, settings)
        fresh = _successor(pinned, _new_pin(settings, posts_from))
        if fresh.digest == pinned.digest:
            return cls(lake, settings, fresh, amended=pinned)
        return cls(lake, settings, fresh, replaced=pinned)

    @classmethod
    def as_pinned(cls, settings: Settings) -> "Stream":
        """For readers, to whom only the pinned settings matter."""
        lake = Lake.open(settings)
        pinned = read_pin(lake) or _new_pin(settings, lake.stream)
        return cls(lake, _inheriting(settings, pinned.settings), pinned)


def changed_meanwhile(lake: Lake) -> SettingsError:
    return SettingsError(f"Another run changed the settings of stream '{lake.stream}', so nothing was published.")


def read_pin(lake: Lake) -> Pin | None:
    try:
        return Pin.model_validate_json(_pin_file(lake).read_bytes())
    except FileNotFoundError:
        return None
    except ValidationError:
        raise LakeError(
            f"{_pin_file(lake)} is damaged. Restore it from a backup, or delete it and run with the stream's "
            "settings, which `groundswell show settings_versions` has."
        ) from None


def write_pin(lake: Lake, pin: Pin) -> None:
    # No run of an older release recorded its settings, so this is their only copy.
    if not has_settings(lake) and (old := read_pin(lake)):
        keep_settings(lake, stored_form(old.as_settings()))
    with replacing(_pin_file(lake)) as draft:
        draft.write_text(pin.model_dump_json(indent=1), encoding="utf-8")


def _pin_file(lake: Lake) -> LakePath:
    return lake.folder("streams") / "settings.json"


def _new_pin(settings: Settings, posts_from: str) -> Pin:
    values = _pinned_values(settings)
    whole = hashlib.sha256(json.dumps([values, posts_from], sort_keys=True).encode()).hexdigest()[:15]
    return Pin(settings=values, digest=whole, posts_from=posts_from)


def _successor(old: Pin, new: Pin) -> Pin:
    """`new`, with the digests of the settings that stay as they were in `old`."""
    if new.posts_from != old.posts_from:
        return new
    first = _pinned_values(old.as_settings()) | old.first_values
    changed = {key: first.get(key) for key in {*first, *new.settings} if first.get(key) != new.settings.get(key)}
    new = new.model_copy(update={"first_digest": old.first_digest or old.digest, "first_values": changed})
    return new.model_copy(update={"digest": new.digest_of(OF_TOPICS)})


def _differences(pinned: Pin, settings: Settings, posts_from: str) -> dict[str, str]:
    """A setting that is newer than the pin counts as pinned to its default."""
    old = _pinned_values(pinned.as_settings()) | {"--stream": pinned.posts_from}
    new = _pinned_values(settings, only_given=True) | {"--stream": posts_from}
    changed = [key for key in new if new[key] != old.get(key)]
    return {key: f"{key} is {json.dumps(old.get(key))}, not {json.dumps(new[key])}" for key in changed}


def _overriding(pinned: Pin, settings: Settings) -> Settings:
    """The settings given, and the pinned values of the others."""
    differences = tuple(_differences(pinned, settings, pinned.posts_from))
    dropped = (OF_SEEDS,) if any(key.startswith(OF_SEEDS) for key in differences) else ()
    kept = {key: value for key, value in pinned.settings.items() if not (key in differences or key.startswith(dropped))}
    return _inheriting(settings, kept)


def _inheriting(settings: Settings, pinned: Mapping[str, object]) -> Settings:
    # A weight that is given could contradict the pinned choice of ranking.
    dropped = {"seeds"} if any(key.startswith(OF_SEEDS) for key in pinned) else None
    return validated(nested(pinned, settings.model_dump(exclude_unset=True, exclude=dropped)))


def _pinned_values(settings: Settings, *, only_given: bool = False) -> dict[str, Any]:
    return {key: own for key, own in values_of(settings, only_given=only_given).items() if is_pinned(key)}
