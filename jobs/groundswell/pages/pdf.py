"""The text and properties of a PDF."""

import io
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

from pypdf import PageObject, PdfReader, apply_configuration
from pypdf.errors import FileNotDecryptedError, LimitReachedError

from groundswell.pages.content import Content, tidied
from groundswell.text.dates import parse_date

MOST_PAGES = 100
# A map or a plot can hold minutes of drawing instructions. Pages that would pass this total are skipped.
MOST_DRAWING_BYTES = 5_000_000
OUTPUT_LIMITS = [
    f"{kind}_maximum_output_length" for kind in ("zlib", "lzw", "run_length", "brotli", "array_based_stream")
]

# pypdf logs each oddity that it works around, which tells an operator nothing.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def read_pdf(body: bytes) -> Content:
    pages, forms = _Budget(), _Budget()
    try:
        reader = PdfReader(io.BytesIO(body))
        text = "\n".join(filter(None, map(tidied, _lines(reader, pages, forms))))
        properties = {name: tidied(str(reader.metadata[name])) for name in reader.metadata} if reader.metadata else {}
    except FileNotDecryptedError:
        return Content(error="the PDF needs a password")
    except Exception:  # On a damaged file, pypdf raises nearly every built-in error.
        return Content(error="the PDF is damaged")
    if not text and (pages.has_refused or forms.has_refused):
        return Content(error=f"the PDF has more than {MOST_DRAWING_BYTES // 10**6} MB of drawing instructions")
    return Content(
        title=properties.get("/Title") or None,
        text=text or None,
        author=properties.get("/Author") or None,
        published_at=_date(properties.get("/CreationDate", "")),
        modified_at=_date(properties.get("/ModDate", "")),
    )


class _Budget:
    def __init__(self) -> None:
        self.left, self.has_refused = MOST_DRAWING_BYTES, False

    def admits(self, drawing: Callable[[], Any]) -> bool:
        """Unpacking stops where the budget ends, so that a bomb is never held."""
        with suppress(LimitReachedError), apply_configuration(None, **dict.fromkeys(OUTPUT_LIMITS, self.left + 1)):
            size = 0 if (stream := drawing()) is None else len(stream.get_data())
            if size <= self.left:
                self.left -= size
                return True
        self.has_refused = True
        return False


def _lines(reader: PdfReader, pages: _Budget, forms: _Budget) -> Iterator[str]:
    def form_text(page: PageObject, form: Any, *others: Any, **options: Any) -> str:
        return PageObject.extract_xform_text(page, form, *others, **options) if forms.admits(lambda: form) else ""

    for page in reader.pages[:MOST_PAGES]:
        if pages.admits(page.get_contents):
            # A form is parsed again each time that it is drawn.
            page.extract_xform_text = partial(form_text, page)  # type: ignore[method-assign]
            yield from page.extract_text().splitlines()


def _date(text: str) -> datetime | None:
    """PDF writes D:20270309140500+01'00'."""
    digits = text.removeprefix("D:").replace("'", "").partition("Z")[0]
    return parse_date(f"{digits[:8]}T{digits[8:]}".removesuffix("T"))
