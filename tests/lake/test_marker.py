import pytest

from groundswell.errors import LakeError
from groundswell.lake import Lake
from groundswell.lake.marker import FORMAT_VERSION

NEWER = b'{"format_version": %d}' % (FORMAT_VERSION + 1)
DAMAGED = [b"", b"{", b"\xff\xfe\x00", b"[]", b"{}", b"1", b'{"format_version": "1"}', b'{"format_version": true}']


@pytest.mark.parametrize(
    ("content", "message"),
    [(NEWER, f"format version {FORMAT_VERSION + 1}.*Upgrade"), *((content, "is damaged") for content in DAMAGED)],
)
def test_a_newer_or_damaged_lake_is_refused_untouched(settings, lake, content, message):
    (lake.root / "lake.json").write_bytes(content)
    for create in (False, True):
        with pytest.raises(LakeError, match=message):
            Lake.open(settings, create=create)
    assert (lake.root / "lake.json").read_bytes() == content
