"""Finds the links and mentions in a column of text."""

import polars as pl

# Punctuation of scripts without spaces ends a link, as do their letters in a host name.
_LINK_END = r"\s<>\"\\`^“”„«»…、。，！？；：（）「」『』【】\p{Cc}\p{Extended_Pictographic}()\[\]{}"
_BRACKETED = rf"\([^{_LINK_END}]*\)|\[[^{_LINK_END}]*\]"
# Some exports leave JSON's escaped slashes in the text.
_LINK_PART = rf"[^{_LINK_END}]|\\/|{_BRACKETED}"
_LINK_LAST = rf"[^{_LINK_END}.,;:!?'‘’*|]|\\/|{_BRACKETED}"

LINK = rf"(?:(?i-u:https?):(?://|\\/\\/)|(?-u:\b)(?i-u:www)\.)(?:{_LINK_PART})*(?:{_LINK_LAST})"
"""A whole link, without the punctuation that follows it. Brackets belong to it only in pairs."""

_HOST = r"[A-Za-z0-9][A-Za-z0-9-]*(?:\.[A-Za-z0-9][A-Za-z0-9-]*)"
# A full stop with no space after it is common in posts, so a dotted handle must end in a likely top-level domain.
_HANDLE_ENDINGS = "social|com|org|net|edu|gov|app|dev|io|info|blog|news|xyz|team|uk|de|fr|eu|ca|au|nl|jp|br"

MENTION = rf"(?-u:\B)@(?:[A-Za-z0-9_][A-Za-z0-9_.-]*@{_HOST}+|{_HOST}*\.(?:{_HANDLE_ENDINGS})(?-u:\b)|[A-Za-z0-9_]+)"
"""`@name`, `@user@server` or `@name.bsky.social`, with its `@`. The `@` of an e-mail address starts none."""

# Few links have any of the troubles below, and looking for each would triple the time.
_NEEDS_CARE = r"(?i-u:https?:|www\.)[!-~]*(?:[^\x00-\x7f]|[\\,;!'*|\]]|\.\.|https?:)"
# What JSON, Markdown and HTML escape in a link.
_ESCAPES = {f"\\{mark}": mark for mark in "/_()*~&#-.="} | {"&amp;": "&", "\xad": ""}
# Marks that do not show, except the joiners of Persian and Indic words; symbols; other scripts' punctuation; HTML's
# brackets and spaces; and the label of a Markdown link, which is often its address cut short.
_BETWEEN_LINKS = (
    r"[\p{Cf}\p{So}\p{Co}\p{Emoji_Modifier}\u3164\ufe0f—،؛؟۔।॥《》〈〉〔〕［］｛｝＜＞｜～＂．--\u200c\u200d°]"
    r"|&(?:lt|gt|quot|nbsp|#160|#x200B);|\[(?:https?://|www\.)[^\s\]]*\]\("
)
_GLUED = r"([A-Za-z0-9,.|[^\x00-\x7f\s]])(https?://)"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
# In scripts without spaces, the sentence goes on where the ASCII stops. After a slash, only a particle shows that.
_RUNS_ON = (
    rf"^([!-~]*[A-Za-z0-9])[.,;:!?]*[{_UNSPACED}].*|^([!-~]*/)(?:を|から|より|です).*"
    rf"|^(.*[/=][!-~]*[A-Za-z0-9])[{_UNSPACED}][^/]*$"
)
# Unless the words are a wiki's title, a search, a folder or a file's name.
_IN_OWN_SCRIPT = rf"/wiki/|[?&](?:q|s|query|wd|keyword)=[^&]*$|[{_UNSPACED}][\w.-]*(?:/|\.(?:html?|php|pdf|jpe?g|png)$)"
_HOST_RUNS_ON = r"^((?:\w+://)?[\w-]+(?:\.[\w-]+)+)(?:[,;!'’*|]|\.\.)[^@]*$"


def links(text: pl.Expr) -> pl.Expr:
    """Each text's distinct links, in order. Those that the text cuts short with an ellipsis are left out."""
    needs_care = text.str.contains(_NEEDS_CARE)
    plain = pl.when(~needs_care).then(text).str.extract_all(LINK)
    return pl.coalesce(plain, _untangled(pl.when(needs_care).then(text))).list.unique(maintain_order=True)


def _untangled(text: pl.Expr) -> pl.Expr:
    text = text.str.replace_many(_ESCAPES).str.replace_all(_BETWEEN_LINKS, " ").str.replace_all(_GLUED, "$1 $2")
    link = pl.element()
    own = pl.when(link.str.contains(_IN_OWN_SCRIPT)).then(link).otherwise(link.str.replace(_RUNS_ON, "$1$2$3"))
    whole = own.filter(~link.str.ends_with("…")).str.replace(_HOST_RUNS_ON, "$1")
    return text.str.extract_all(f"{LINK}…?").list.eval(whole)


def mentions(text: pl.Expr) -> pl.Expr:
    """Each text's distinct mentions, in order, without the `@`. An `@` inside a link is not one."""
    found = pl.element()
    accounts = found.filter(found.str.starts_with("@")).str.slice(1)
    return text.str.extract_all(f"{LINK}|{MENTION}").list.eval(accounts).list.unique(maintain_order=True)
