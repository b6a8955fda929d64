"""The words that an address spells."""

from urllib.parse import unquote

import polars as pl


def address_words(urls: pl.Series) -> list[pl.Series]:
    """The site with its folders, and the page's own name, as text. Hashes and long numbers are left out."""
    pages = urls.str.replace(r"[?#].*", "").str.replace(r"^https?://(?:www\.)?", "")
    escaped = pages.str.contains("%", literal=True).arg_true()
    if len(escaped):
        pages = pages.scatter(escaped, [unquote(page) for page in pages.gather(escaped)])
    pages = pages.str.replace(r"\.[a-z]+(?::[0-9]+)?/", "/").str.replace(r"\.[a-z]{3,5}$", "")
    pages = pages.str.replace_all(r"(?-u:\b[0-9a-fA-F]*[0-9][0-9a-fA-F]{4,}\b)", "").str.strip_chars_end("/")
    slugs = pages.str.split("/").list.last()
    return [part.str.replace_many(list("/-_.+,:@~"), [" "]) for part in (pages.str.strip_suffix(slugs), slugs)]
