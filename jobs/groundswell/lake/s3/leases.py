"""A lease is a small object that only conditional puts change. Its holder rewrites it as a heartbeat.

Its age is measured on the server's clock, so the machines' clocks need not agree.
"""

import json
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4

from groundswell.config.s3_address import S3Address
from groundswell.errors import LakeError
from groundswell.lake.s3.connection import client_of, explained

BEATS_AN_EXPIRY = 6
# A write starts only this early in the lease's term, which leaves it the rest to arrive.
TRUSTED_SHARE = 1 / 3
LONGEST_POLL_SECONDS = 2.0

_held: set["Lease"] = set()


def confirm_leases(target: S3Address) -> None:
    """Called before every change to a lake: a process that has lost one of its leases there must not go on."""
    for lease in _held.copy():
        if target.parts[: len(lease.root.parts)] == lease.root.parts:
            lease.confirm()


def require_conditional_puts(root: S3Address) -> None:
    """A server that ignores the conditions would give every lease to everyone."""
    probe = root / f".{uuid4().hex}.tmp"
    version = _put_if(probe, b"first", None)
    is_refused = [_put_if(probe, b"second", other) is None for other in (None, "0" * 32)]
    is_sound = version and all(is_refused) and _put_if(probe, b"third", version)
    with explained(root):
        client_of(root.bucket).delete(probe.key)
    if not is_sound:
        raise LakeError(
            f"Cannot create a lake at {root}: the server does not honour If-None-Match and If-Match on PUT."
        )


@dataclass(frozen=True)
class _State:
    version: str | None = None
    holder: str | None = None
    expires_at: float = 0


class Lease:
    def __init__(self, root: S3Address, file: S3Address, expiry: timedelta) -> None:
        self.root, self._file, self._seconds = root, file, expiry.total_seconds()
        self._holder = uuid4().hex
        self._version: str | None = None
        self._renewed_at = _now()
        self._is_lost = False
        self._turn = threading.Lock()

    def acquire(self, wait: timedelta, pause: Callable[[float], bool]) -> bool:
        """`pause` waits between two tries, and returns whether to go on."""
        deadline, seconds = time.monotonic() + wait.total_seconds(), 0.05
        while True:
            state = self._read()
            is_free = state.holder in (None, self._holder) or state.expires_at < self._server_time()
            if is_free and self._write(self._holder, state.version):
                return True
            if (left := deadline - time.monotonic()) <= 0 or not pause(min(left, seconds * random.uniform(0.5, 1))):
                return False
            seconds = min(2 * seconds, LONGEST_POLL_SECONDS)

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Keeps an acquired lease alive, and then gives it back."""
        done = threading.Event()
        threading.Thread(target=self._beat, args=[done], daemon=True).start()
        _held.add(self)
        try:
            yield
        finally:
            _held.discard(self)
            done.set()
            # If S3 is away, the lease expires by itself.
            with self._turn, suppress(LakeError):
                was_lost, self._is_lost = self._is_lost, True
                if not was_lost:
                    self._write(None, self._version)

    def confirm(self, share: float = TRUSTED_SHARE) -> None:
        """Renews the lease if that `share` of its term has passed. Even an expired one is good until it is taken."""
        if self._is_lost or self._age() >= share * self._seconds:
            with self._turn:
                self._is_lost = self._is_lost or not self._write(self._holder, self._version)
        if self._is_lost:
            raise LakeError(
                f"Another process took over writing {self._file.stem} while this one was stalled or cut off, "
                "so this one has stopped. Run it again."
            )

    def _beat(self, done: threading.Event) -> None:
        while not done.wait(self._seconds / BEATS_AN_EXPIRY):
            with suppress(LakeError):
                self.confirm(0)

    def _age(self) -> float:
        return max(now - then for now, then in zip(_now(), self._renewed_at, strict=True))

    def _write(self, holder: str | None, version: str | None) -> bool:
        # An ETag is a digest of the content, so no two writes may be alike.
        body = json.dumps({"holder": holder, "seconds": self._seconds, "write": uuid4().hex}).encode()
        started = _now()
        written = _put_if(self._file, body, version)
        if written is None and (state := self._read()).holder == self._holder:
            # An earlier put of ours arrived, and its answer did not.
            written = _put_if(self._file, body, state.version)
        if written:
            self._version, self._renewed_at = written, started
        return written is not None

    def _read(self) -> _State:
        with suppress(FileNotFoundError), explained(self.root):
            answer = client_of(self._file.bucket).get(self._file.key)
            meta, content = answer.meta, bytes(answer.bytes())
            # The server's times are cut to whole seconds.
            written_by = meta["last_modified"].timestamp() + 1
            try:
                fields = json.loads(content)
                return _State(meta["e_tag"], fields["holder"], written_by + fields["seconds"])
            except (ValueError, LookupError, TypeError):  # Such as the empty lock file of a folder that was copied.
                return _State(meta["e_tag"])
        return _State()

    def _server_time(self) -> float:
        store, key = client_of(self._file.bucket), self._file.with_name("clock").key
        with explained(self.root):
            store.put(key, uuid4().bytes)
            return store.head(key)["last_modified"].timestamp()


def _now() -> tuple[float, float]:
    """One clock stands still while the machine sleeps, and the other can be set back."""
    return time.monotonic(), time.time()


def _put_if(file: S3Address, body: bytes, version: str | None) -> str | None:
    """The new version, or None if the object is not at `version`. None there stands for no object."""
    from obstore.exceptions import AlreadyExistsError, PreconditionError

    # Ceph matches only an ETag without its quotes, and other servers take either.
    mode: Any = {"e_tag": version.strip('"')} if version else "create"
    with explained(file.parent), suppress(AlreadyExistsError, PreconditionError):
        return client_of(file.bucket).put(file.key, body, mode=mode)["e_tag"]
    return None
