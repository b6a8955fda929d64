"""Runs the demo once, and holds what it found against the world's own truth."""

import gzip
import io
import json
import shlex
import socket
import zipfile
from contextlib import redirect_stdout
from datetime import timedelta

import polars as pl
import pytest

from groundswell.app.cli.demo_findings import print_findings
from groundswell.app.cli.main import main
from groundswell.app.demo.creation import EYEWITNESS, HIDING_FOLLOWS, OPTED_OUT
from groundswell.app.demo.social import ALLOWANCE
from groundswell.app.demo.tour import TOKEN_VARIABLE, take_tour
from groundswell.app.demo.world import SOCIAL
from groundswell.curation.review import held
from groundswell.lake import Lake
from groundswell.lake.query.tables import read_current, read_table
from groundswell.stages.collections.links.verdicts import WALL

LOOK_UPS = ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo")


@pytest.fixture(scope="module")
def contacts():
    return {"looked_up": [], "connected": set()}


@pytest.fixture(scope="module")
def tour(tmp_path_factory, contacts):
    """Look-ups and connections are noted, and only those to 127.0.0.1 are let through."""
    folder, connect = tmp_path_factory.mktemp("demo"), socket.socket.connect

    def look_up(host, *_, **__):
        contacts["looked_up"].append(host)
        raise socket.gaierror(host)

    def noted_connect(self, address):
        contacts["connected"].add(address)
        if address[0] != "127.0.0.1":
            raise ConnectionRefusedError(address)
        connect(self, address)

    (folder / "groundswell.toml").write_text("Reading this file would fail.")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv(TOKEN_VARIABLE, "")
        patch.setattr(socket.socket, "connect", noted_connect)
        for name in LOOK_UPS:
            patch.setattr(socket, name, look_up)
        return take_tour(folder / "my lake", say=lambda _: None)


@pytest.fixture(scope="module")
def world(tour):
    return tour.server.world


@pytest.fixture(scope="module")
def lake(tour):
    return Lake.open(tour.settings)


@pytest.fixture(scope="module")
def exported(lake):
    return pl.read_ndjson(lake.root / "exports/latest/seeds.jsonl")


def status_of(world, post_id):
    number = post_id.rpartition("/")[2]
    return next((status for status in world.statuses if str(status.id) == number), None)


def collection_of(lake, event):
    [name] = [name for name in read_table(lake, "collections")["collection"] if event.town.lower() in name]
    return name


def urls(world, pages, *roles):
    return {world.page_url(page) for page in pages if page.role in roles}


def contents(name, data):
    if name.endswith(".gz"):
        return gzip.decompress(data)
    if name.endswith(".parquet"):
        return repr(pl.read_parquet(data).rows()).encode()
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return b"".join(contents(member, archive.read(member)) for member in archive.namelist())
    return data


def test_only_its_own_server_is_reached(tour, world, contacts):
    assert contacts == {"looked_up": [], "connected": {("127.0.0.1", world.port)}}
    assert {request.host for request in tour.server.served} == set(world.hosts)
    assert set(tour.settings.net.allow_hosts) == set(world.hosts)


def test_the_rate_limit_is_never_exceeded(tour):
    requests = tour.server.social.requests_by_period
    assert max(requests.values()) <= ALLOWANCE < requests.total()
    assert 429 not in {request.status for request in tour.server.served}


def test_every_public_post_is_stored_once(world, lake):
    stored = read_table(lake, "posts").filter(source="mastodon")["url"]
    assert sorted(stored) == sorted(world.status_url(status) for status in world.statuses if status.may_be_kept)


def test_nothing_that_may_not_be_kept_is_on_disk(tour, world, lake):
    withheld = [status for status in world.statuses if not status.may_be_kept]
    [root] = {status.parent for status in withheld} - {None}
    assert any(request.target.endswith(f"/{root.id}/context") for request in tour.server.served)
    disk = b"".join(contents(path.name, path.read_bytes()) for path in lake.root.rglob("*") if path.is_file())
    assert root.text.encode() in disk
    assert [status.text for status in withheld if status.text.encode() in disk] == []


def test_each_event_is_found_once_and_nothing_else_is_news(world, lake):
    events = read_table(lake, "events")
    found = events.filter(kind="news").to_dicts()
    assert len(found) == len(world.events) == read_table(lake, "collections").height
    assert "campaign" in events["kind"]
    for row, event in zip(found, world.events, strict=True):
        assert row["onset"] == event.start
        assert row["opened_at"] - event.start <= timedelta(hours=1)
        assert event.town in row["label"]
        first = read_table(lake, "posts").filter(id=row["first_post_id"]).row(0, named=True)
        assert first["created_at"] - event.start < timedelta(minutes=30)
        subjects = [status.about for post in row["post_ids"] if (status := status_of(world, post))]
        assert subjects.count(event.name) >= 0.8 * len(subjects) > 0


def test_each_collection_has_its_events_posts(world, lake):
    for event in world.events:
        members = read_table(lake, "collection_posts").filter(collection=collection_of(lake, event), source="mastodon")
        found = {status_of(world, post) for post in members["id"]}
        true = {status for status in world.statuses if status.about == event.name and status.may_be_kept}
        assert len(found & true) >= 0.95 * len(true)
        # Chatter that names the town during its event gets in too.
        assert len(found & true) >= 0.85 * len(found)


def test_the_good_articles_lead_the_export(world, lake, exported):
    for event in world.events:
        listed = exported.filter(collection=collection_of(lake, event)).sort("position")["url"].to_list()
        good = urls(world, event.pages, "good")
        assert set(listed[: len(good)]) == good
        # No shortener, tracking parameter, wall, dead link or personal post.
        assert set(listed) <= urls(world, event.pages, "good", "walled", "copy", "spam", "witnessed")
    assert set((lake.root / "exports/latest/seeds.txt").read_text().split()) == set(exported["url"])


@pytest.mark.parametrize(
    ("role", "table", "column", "reason"),
    [
        ("dead", "candidates", "rejected", "status 404"),
        ("soft_404", "candidates", "rejected", "soft 404"),
        ("walled", "candidates", "unresolved", WALL),
        ("copy", "seeds", "reasons", "a copy of"),
        ("spam", "seeds", "reasons", "stuffed"),
    ],
)
def test_each_bad_link_has_the_right_reason(world, lake, role, table, column, reason):
    rows = pl.concat(read_current(lake, table)).select("url", column)
    assert {url for url, given in rows.rows() if reason in json.dumps(given)} == urls(world, world.pages, role) != set()


def test_links_come_from_every_origin(exported):
    assert set(exported["origins"].explode()) == {"post", "thread", "wikipedia", "search", "voice"}


def test_the_eyewitness_is_tracked_and_contributes_a_seed_that_no_search_finds(world, lake, exported):
    flood = world.events[0]
    name, eyewitness = collection_of(lake, flood), f"{EYEWITNESS}@{world.host(SOCIAL)}"
    assert eyewitness in pl.concat(read_current(lake, "voices", name))["author"].head(3)
    assert read_table(lake, "tracked").filter(collection=name, author=eyewitness)["until"].to_list() == [None]
    [page] = [page for page in flood.pages if page.role == "witnessed"]
    assert exported.filter(url=world.page_url(page))["origins"].to_list() == [["voice"]]
    candidates = pl.concat(read_current(lake, "candidates"))
    [[post_id]] = candidates.filter(url=world.page_url(page))["post_ids"]
    post = read_table(lake, "posts").filter(id=post_id).row(0, named=True)
    assert (post["author"], post["via"]) == (eyewitness, "tracking")
    query = read_table(lake, "collections").filter(collection=name)["query"].item()
    said = f"{post['text']} {page.title} {page.text}".lower()
    assert [word for word in (*query.lower().split(), "mockford", "flood") if word in said] == []
    assert not urls(world, world.pages, "off_topic", "everyday") & set(candidates["url"])


def test_the_stored_follows_are_true_and_leave_out_those_who_hide_or_opted_out(world, lake):
    edges = {tuple(name.partition("@")[0] for name in pair) for pair in read_table(lake, "follows")[:, 1:3].rows()}
    private = {OPTED_OUT, HIDING_FOLLOWS}
    followers = {pair for pair in world.follows if pair[1] == EYEWITNESS}
    assert private <= {follower for follower, _ in followers}
    assert {pair for pair in followers if pair[0] not in private} <= edges <= world.follows
    assert not private & {handle for pair in edges for handle in pair}


def test_the_personal_post_is_held(tour, world, lake):
    [post] = {status.link for status in world.statuses if (status.link or "").startswith(world.url(SOCIAL))}
    assert held(tour.settings)["url"].to_list() == [post]
    files = [path for path in (lake.root / "exports/latest/").rglob("*") if path.is_file()]
    assert files
    assert [path.name for path in files if b"sim_eyewitness" in contents(path.name, path.read_bytes())] == []


def test_the_findings_name_real_files_and_commands_that_work(tour, world, lake, capsys):
    with redirect_stdout(io.StringIO()) as screen:
        print_findings(tour.settings)
    findings, _, commands = screen.getvalue().partition("Try next\n")
    assert f"from {EYEWITNESS})" in findings
    assert all(event.town in findings for event in world.events)
    files = [line.strip().partition("  ")[0] for line in findings.partition("Files\n")[2].splitlines() if line]
    assert len(files) == 4 and all((lake.root / path).exists() for path in files)
    assert len(commands.splitlines()) == 4
    for words in map(shlex.split, commands.splitlines()):
        assert main(words[words.index("groundswell") + 1 :]) == 0
        assert len(capsys.readouterr().out.splitlines()) >= 3
