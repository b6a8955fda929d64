"""The options of a source of type `mastodon`."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from groundswell.config.crawl import Server, SourceOptions, Variable, Words


def _host(address: str) -> str:
    """People paste their handle or the page they are on. The API is always at the root."""
    scheme, _, rest = address.partition("://")
    user, _, host = re.split("[/?#]", rest)[0].rpartition("@")
    if ":" in user or not host:
        raise ValueError("write the server's host name. To sign in, give the source a token_env")
    return f"{scheme}://{host}"


class Options(SourceOptions):
    implementation = "groundswell.sources.mastodon.client:Mastodon"

    server: Annotated[Server, AfterValidator(_host)]
    """A host name, any URL on it, or a handle such as `@me@host`."""

    hashtags: Words = ()
    """Hashtag timelines to follow in place of the public timeline."""

    local: bool = False
    """Only the server's own users."""

    token_env: Variable | None = None
    """The variable with a token, for servers that require sign-in, and for search."""

    def query_for(self, phrase: str) -> str:
        """Without a token, only hashtags can be searched."""
        return phrase if self.token_env else "#" + "".join(filter(str.isalnum, phrase))

    def can_look_up(self, post_id: str) -> bool:
        """A server finds another server's post only for a signed-in account."""
        return bool(self.token_env) or urlsplit(self.server).netloc == urlsplit(post_id).netloc

    def home_suffix(self) -> str:
        return f"@{urlsplit(self.server).netloc}"
