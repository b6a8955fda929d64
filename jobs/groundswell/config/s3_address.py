"""An s3:// address with the parts and names of a path."""

import re
from pathlib import PurePosixPath

from groundswell.errors import SettingsError

SCHEME = "s3:"
# Libraries disagree on how to escape any other character, and Polars would take some for a glob.
ADDRESS = re.compile(r"[A-Za-z0-9][\w.-]+(/(?!\.\.?(/|$))[\w.=-]+)*", re.ASCII)


class S3Address(PurePosixPath):
    """Its parts are `s3:`, the bucket and the key's. `groundswell.lake.s3` makes it readable and writable."""

    @classmethod
    def parse(cls, url: str) -> "S3Address":
        """`Path("s3://bucket")` loses a slash, so one is enough."""
        rest = url[len(SCHEME) :].strip("/")
        if not ADDRESS.fullmatch(rest):
            # The address is not repeated, since it may hold a key.
            raise SettingsError(
                "Write a lake on S3 as s3://BUCKET/PREFIX, with only letters, digits, '_', '.', '=' and '-' between "
                "the slashes. Keys and the endpoint go in the AWS_* environment variables."
            )
        return cls(SCHEME, rest)

    @property
    def bucket(self) -> str:
        return self.parts[1]

    @property
    def key(self) -> str:
        return "/".join(self.parts[2:])

    def __str__(self) -> str:
        text = super().__str__()
        return f"{SCHEME}//{text[len(SCHEME) :].lstrip('/')}" if text.startswith(f"{SCHEME}/") else text
