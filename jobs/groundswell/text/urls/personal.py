"""Tells which addresses wait for a curator, because they lead to a person or name one."""

import polars as pl

from groundswell.text.urls.social import is_social
from groundswell.text.urls.tracking import EMAIL
from groundswell.text.urls.wrappers import unwrapped

# A path such as /logo@2x.png or /pkg@latest.js is no e-mail address.
WITH_EMAIL = rf"(?i-u){EMAIL}"
FILE_NAME = r"(?i-u)\.(?:png|jpe?g|gif|webp|svg|js|css|json|html?)$"


def are_personal(urls: pl.Series) -> pl.Series:
    """Whether each URL is a social post or profile, has one inside it, or has an e-mail address in it."""
    url = pl.lit(urls, pl.String)
    has_email = url.str.contains(WITH_EMAIL) & ~url.str.contains(FILE_NAME)
    is_personal = pl.select(is_personal=is_social(url) | has_email).to_series()
    wrappers = unwrapped(urls.filter(~is_personal)).filter(is_social(pl.col("inner")))["url"]
    return is_personal | urls.is_in(wrappers.implode())
