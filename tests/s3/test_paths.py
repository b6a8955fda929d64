"""A location on S3 does what the same calls do in a folder."""

import io
import os
import pickle
import random
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.config import load_settings
from groundswell.config.loading import validated
from groundswell.errors import LakeError, SettingsError
from groundswell.lake.files import put_in_place, replacing, scan_parquet
from groundswell.lake.layout import root_of
from groundswell.lake.s3.connection import storage_options
from groundswell.lake.s3.path import S3Path
from groundswell.paths import LakePath

FILES = ["a.json", "t/stream=x/date=1/00.parquet", "t/stream=x/date=2/00.parquet", "t/stream=xy/b.parquet", "u/v/w"]
PATTERNS = ["*", "*.json", "t/*", "*/stream=*", "t/stream=x/date=*/*.parquet", "**/*.parquet", "t/*/[ab].*", "no/*"]


def root_at(address):
    return root_of(load_settings(overrides={"lake.path": address}))


@pytest.mark.parametrize("address", ["s3://bucket/a/b", "s3://bucket/a/b/", "S3://bucket/a/b", Path("s3://bucket/a/b")])
def test_an_address_keeps_its_spelling(address):
    root = root_at(address)
    file = root / "date=1" / "00.parquet"
    assert str(file) == f"{file}" == "s3://bucket/a/b/date=1/00.parquet"
    assert (file.parent.name, file.stem, file.relative_to(root)) == ("date=1", "00", Path("date=1/00.parquet"))
    assert str(file.with_suffix(".x")) == "s3://bucket/a/b/date=1/00.x"
    assert pickle.loads(pickle.dumps(file)) == file
    assert type(root / "/data/own.warc") is type(Path())


def test_settings_carry_an_address():
    Path("groundswell.toml").write_text('[lake]\npath = "s3://bucket/lake"')
    settings = load_settings()
    assert settings.model_dump(mode="json")["lake"]["path"] == "s3://bucket/lake"
    assert str(root_of(validated(settings.model_dump(exclude_unset=True)))) == "s3://bucket/lake"


@pytest.mark.parametrize("address", ["s3://", "s3://key:hunter2@bucket/a", "s3://bucket/../a", "s3://bucket/a*"])
def test_a_bad_address_is_refused_and_not_repeated(address):
    with pytest.raises(SettingsError, match="s3://BUCKET/PREFIX") as refusal:
        root_at(address)
    assert "hunter2" not in str(refusal.value)


def test_with_no_keys_no_library_gets_the_address(s3, monkeypatch):
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    for use in (storage_options, root_at(s3.new_url()).__fspath__):
        with pytest.raises(LakeError, match="needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"):
            use()


def test_listings_equal_a_folders(s3, tmp_path):
    def seen(root):
        for name in FILES:
            with replacing(root / name) as draft:
                draft.write_text(name)
        put_in_place(root / "u/v/w", root / "u/v/moved")
        found = [sorted(str(path.relative_to(root)) for path in root.glob(pattern)) for pattern in PATTERNS]
        asked = [root / name for name in (*FILES, "t", "t/stream=x", "t/stream=", "u/v/moved", "a")]
        return found, [(path.exists(), path.is_dir(), path.is_file() and path.stat().st_size) for path in asked]

    assert seen(root_at(s3.new_url())) == seen(tmp_path)


def test_a_rewritten_file_is_seen_to_have_changed(lake):
    file, times = lake.root / "t" / "a.parquet", set()
    for number in range(3):
        pl.DataFrame({"n": [number]}).write_parquet(os.fspath(file))
        (listed,) = lake.root.glob("t/*")
        assert pl.read_parquet(listed.read_bytes()).item() == pl.read_parquet(os.fspath(file)).item() == number
        assert listed.stat().st_mtime_ns == file.stat().st_mtime_ns
        times.add(listed.stat().st_mtime_ns)
    assert len(times) == 3


def test_a_failed_write_leaves_the_old_file(lake):
    (file := lake.root / "a.txt").write_text("old")
    with pytest.raises(ZeroDivisionError), file.open("wb") as written:
        written.write(b"half")
        raise ZeroDivisionError
    assert file.read_text() == "old"
    with pytest.raises(FileNotFoundError):
        (lake.root / "b.txt").open("rb")


def test_a_large_file_is_read_by_ranges(lake):
    content = random.Random(0).randbytes(17 << 20)
    (file := lake.root / "large.gz").write_bytes(content)

    with file.open("rb") as remote:

        @given(st.integers(0, len(content) + 5), st.lists(st.integers(0, 200_000), max_size=3))
        def reads_agree(offset, lengths):
            local = io.BytesIO(content)
            assert remote.seek(offset) == local.seek(offset)
            assert [remote.read(length) for length in lengths] == [local.read(length) for length in lengths]

        reads_agree()
    with file.open("rb") as remote:
        file.write_bytes(content[::-1][: 3 << 20])
        with pytest.raises(LakeError, match="replaced while it was being read"):
            remote.read(10)


def test_an_endpoint_that_polars_would_take_for_aws_needs_a_region(monkeypatch):
    for name in ("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL_S3"):
        monkeypatch.setenv(name, "given")
    with pytest.raises(LakeError, match="set AWS_REGION too"):
        root_at("s3://bucket/lake").__fspath__()
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    assert root_at("s3://bucket/lake").__fspath__() == "s3://bucket/lake"


def test_a_path_on_s3_offers_no_call_that_would_reach_the_local_disk():
    path = S3Path("s3://bucket/lake")
    assert not isinstance(path, Path)
    assert not [name for name in ("chmod", "resolve", "symlink_to", "hardlink_to") if hasattr(path, name)]
    assert all(hasattr(path, name) for name in vars(LakePath) if not name.startswith("_"))


def test_published_files_and_local_drafts_are_scanned_together(s3, tmp_path):
    bucket = root_at(s3.new_url())
    files = [bucket / "a.parquet", tmp_path / "b.parquet", bucket / "c.parquet"]
    for number, path in enumerate(files):
        with replacing(path) as draft:
            pl.DataFrame({"number": [number]}).write_parquet(draft)
    assert scan_parquet(files).collect()["number"].to_list() == [0, 1, 2]
    assert scan_parquet(files[1:]).collect()["number"].to_list() == [1, 2]
