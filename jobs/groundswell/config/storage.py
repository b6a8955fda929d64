"""Settings of the lake."""

from datetime import timedelta
from os import PathLike
from pathlib import Path
from typing import Annotated

from pydantic import Field, InstanceOf, PlainSerializer, field_validator

from groundswell.config.s3_address import SCHEME, S3Address
from groundswell.config.section import Duration, Section


class LakeSettings(Section):
    path: Annotated[Path | InstanceOf[S3Address], PlainSerializer(str, when_used="json")] = Path("lake")
    """The lake's folder, or its address on S3: `s3://BUCKET/PREFIX`."""

    dense: bool = False
    """Gives a stream one result file an hour in place of one a day. The stream's first run fixes it."""

    lease_wait: Duration = timedelta(minutes=10)
    """How long a writer waits for another to finish."""

    lease_expiry: Duration = Field(timedelta(minutes=1), ge=timedelta(seconds=2))
    """On S3, how long after a writer's last heartbeat another may take its place."""

    @property
    def address(self) -> Path | S3Address:
        """It means the same from any working folder."""
        return self.path.expanduser().absolute() if isinstance(self.path, Path) else self.path

    @field_validator("path", mode="before")
    @classmethod
    def _is_a_folder_or_on_s3(cls, path: object) -> Path | S3Address:
        if not isinstance(path, str | PathLike):
            raise ValueError("a lake is a folder or an s3:// address")
        if str(path).lower().startswith(f"{SCHEME}/"):
            return S3Address.parse(str(path))
        if "://" in str(path):
            raise ValueError("a lake is a folder or an s3:// address, not a URL of another kind")
        if SCHEME in Path(str(path)).parts:
            raise ValueError("an s3:// address cannot be inside a folder")
        # delta-rs panics on these.
        if set("[]|^") & set(str(Path(str(path)).absolute())):
            raise ValueError("a lake's path cannot contain [, ], | or ^")
        return Path(path)
