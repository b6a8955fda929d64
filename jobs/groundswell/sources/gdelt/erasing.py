"""Takes erased rows out of a zipped file."""

import io
import zipfile

from groundswell.sources.gdelt import records
from groundswell.sources.records.erasing import IsErased, Rules, subjects_of


def _zip_without(body: bytes, is_erased: IsErased) -> bytes | None:
    if not body.startswith(b"PK"):
        return None
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            name, lines = archive.namelist()[0], archive.read(archive.namelist()[0]).split(b"\n")
    except (zipfile.BadZipFile, IndexError):
        return body
    rows = records.harvest(enumerate(lines))
    erased = {line for line, post in zip(rows.posts["line"], subjects_of(rows), strict=True) if is_erased(post)}
    if not erased:
        return body
    with zipfile.ZipFile(rest := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        archive.writestr(name, b"\n".join(line for number, line in enumerate(lines) if number not in erased))
    return rest.getvalue()


RULES = Rules(without=_zip_without)
