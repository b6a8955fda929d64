"""Lets DuckDB read a lake on S3 through Groundswell, since its own S3 reader is an extension to download."""

from datetime import UTC, datetime
from typing import IO, Any, Self

import duckdb
from fsspec import AbstractFileSystem  # type: ignore[import-untyped]

from groundswell.lake.s3.path import S3Path


class S3Files(AbstractFileSystem):  # type: ignore[misc]
    """Holds only the files that it was asked the address of."""

    protocol = "lake"
    cachable = False

    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, S3Path] = {}

    @classmethod
    def given_to(cls, database: duckdb.DuckDBPyConnection) -> Self:
        database.register_filesystem(files := cls())
        return files

    def address(self, path: S3Path) -> str:
        name = "/".join(path.parts[1:])
        self._files[name] = path
        return f"{self.protocol}://{name}"

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        """An address is never a pattern, and its file was just listed."""
        return [name] if (name := self._strip_protocol(path)) in self._files else []

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": self._strip_protocol(path), "type": "file", "size": self._file(path).stat().st_size}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(self._file(path).stat().st_mtime, UTC)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> IO[bytes]:
        return self._file(path).open("rb")

    def _file(self, path: str) -> S3Path:
        if (file := self._files.get(self._strip_protocol(path))) is None:
            raise FileNotFoundError(path)
        return file
