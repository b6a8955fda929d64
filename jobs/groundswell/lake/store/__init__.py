"""Where a lake's files are: in a folder, or in a bucket. This is the only place that tells the two apart."""

from typing import Any

from groundswell.config.s3_address import S3Address
from groundswell.lake.store.base import Store, stop_signal
from groundswell.lake.store.bucket import BucketStore
from groundswell.lake.store.folder import FolderStore
from groundswell.paths import LakePath

__all__ = ["Store", "stop_signal", "store_of"]

_BUCKET, _FOLDER = BucketStore(), FolderStore()


def store_of(path: LakePath) -> Store[Any]:
    return _BUCKET if isinstance(path, S3Address) else _FOLDER
