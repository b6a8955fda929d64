import json
import random
import shutil

import polars as pl
import pytest

from groundswell import spooling
from groundswell.app.cli.main import main
from groundswell.errors import GateError
from groundswell.lake import gates
from groundswell.lake.delta import StoreTable
from groundswell.lake.query.tables import table_files
from groundswell.lake.streams import Stream
from groundswell.runtime import batches, publishing
from groundswell.runtime.engines import open_engine
from groundswell.stages.collections import splitting, tasks
from groundswell.stages.collections.links import copies
from groundswell.stages.collections.method.areas import Area
from groundswell.stages.registry import stage
from groundswell.times import Period
from support.busy_lake import OPENINGS, fill
from support.collecting import (
    Collecting,
    prose,
    quick_gates,  # noqa: F401
)
from support.posts import at, post

A, B = "https://news.example/a", "https://news.example/b"
TABLES = ("collections", "collection_posts", "candidates")


def linking(number, hours, *links, **fields):
    return post(number, hours, **{"text": f"lagos flood {prose(number, 4)}", "links": list(links)} | fields)


def published(trial):
    return [trial.table(name).rows() for name in TABLES]


def on_disk(trial):
    return "".join(str(pl.read_parquet(path).rows()) for path in (trial.lake.root / "tables").rglob("*.parquet"))


@pytest.fixture
def trial(tmp_path):
    return Collecting(tmp_path).open("lagos", "lagos flood")


def test_with_no_collection_nothing_is_written(tmp_path):
    trial = Collecting(tmp_path).add([linking(1, 0, A)])
    assert "none" in trial.advance()
    assert trial.pending() == []
    assert not (trial.lake.root / "tables").exists()


def test_a_candidate_sums_up_the_posts_that_carry_it(trial):
    posts = [
        linking(1, 1, f"{A}?utm_source=x", A, author="ada", likes=2, author_followers=5, author_location="Oslo"),
        linking(2, 2, "http://www.news.example/a/", author="bo", likes=3, author_followers=90, author_location="Lagos"),
        linking(3, 3, B, text="cats"),
    ]
    trial.add(posts).advance()
    assert trial.seeds() == [A]
    row = trial.candidates()[A]
    assert (row["posted_url"], row["created_at"], row["post_ids"]) == (A, at(1), ["1", "2"])
    assert (row["n_posts"], row["n_authors"], row["likes"], row["shares"]) == (2, 2, 5, None)
    assert (row["author_followers"], row["author_location"], row["origins"]) == (90, "Lagos", ["post"])
    assert "not been fetched" in row["unresolved"]
    described = trial.table("collections").row(0, named=True)
    assert (described["start"], described["n_posts"], described["n_candidates"]) == (at(1), 2, 1)
    assert "lagos flood" in described["reference_text"]


def test_unusable_links_keep_their_reason(tmp_path):
    reasons = {
        "javascript:alert(1)": "not an http",
        "http://t.co/Ab": "cuts it short",
        "http://10.0.0.8/admin": "not public",
        "http://intranet/a": "not public",
    }
    trial = Collecting(tmp_path).share(*reasons, A)
    trial.advance()
    assert trial.seeds() == [A]
    assert all(reason in trial.candidates()[link]["rejected"] for link, reason in reasons.items())


def test_an_article_is_its_own_candidate_and_a_copy_points_at_it(trial):
    article, other = prose("article"), "https://wire.example/1"
    posts = [
        post(1, 1, title="Lagos flood", text=article, url=A),
        post(2, 2, title="Flood hits Lagos", text=f"From our partner. {article} {prose('footer', 30)}", url=other),
        post(3, 3, title="Lagos flood: day two", text=prose("another"), url=B),
        post(4, 4, text="lagos flood", url="https://social.example/@ada/4"),
    ]
    trial.add(posts).advance()
    assert {url: row["duplicate_of"] for url, row in trial.candidates().items()} == {A: None, B: None, other: A}


def test_a_federated_post_is_not_taken_for_an_article(trial):
    trial.add([linking(1, 1, A, source="mastodon", url="https://social.example/jane/p/17")]).advance()
    assert trial.seeds() == [A]


def test_a_link_to_a_post_on_the_same_platform_gives_way_to_that_posts_links(trial):
    def tweet(number):
        return f"https://twitter.com/ada/status/{number}"

    elsewhere = "https://social.example/@bo/5"
    posts = [
        post(7, 0, source="twitter", text="cats", links=[A]),
        post(8, 0, source="twitter", text="dogs", links=[tweet(7)]),
        post(5, 0, source="mastodon", text="birds", links=[B], url=elsewhere),
        linking(1, 1, "https://x.com/ada/status/8?s=20", tweet(9), elsewhere, source="twitter"),
    ]
    trial.add(posts).advance()
    rows = trial.candidates()
    assert trial.seeds() == [A, elsewhere, tweet(9)]
    assert (rows[A]["post_ids"], rows[A]["is_personal"], rows[tweet(9)]["is_personal"]) == (["1"], False, True)
    assert "took its place" in rows[tweet(7)]["rejected"]


@pytest.mark.parametrize("period", [Period(at(80), at(81)), Period(None, at(2))])
def test_a_deleted_post_leaves_every_table_whatever_range_is_run(trial, period):
    def run(period):
        for name in ("collections", "seeds"):
            stage(name).advance(Stream.open(trial.settings), period, open_engine("local", trial.settings))

    trial.add([linking(1, 1, A, text="lagos flood secret"), linking(2, 30, B), linking(3, 80, B)])
    run(Period())
    assert A in trial.table("seeds")["url"]
    assert "secret" in on_disk(trial)
    trial.store.delete(pl.DataFrame({"source": ["file"], "id": ["1"]}))
    run(period)
    assert "secret" not in on_disk(trial)
    assert A not in on_disk(trial)


def test_only_a_changed_days_members_are_chosen_again(trial):
    trial.add([linking(day, 24 * day, f"{A}/{day}") for day in range(4)]).advance()
    assert (trial.pending(), trial.advance()) == ([], "Collections: nothing to compute.")
    files = {path: path.stat().st_ino for path in table_files(trial.lake, "collection_posts")}
    trial.add([linking(3, 72, f"{A}/3", likes=4)])
    assert trial.pending() == [("lagos: posts changed", at(72), at(96))]
    trial.advance()
    assert {path.parent.name for path, inode in files.items() if path.stat().st_ino != inode} == {"date=2020-01-09"}
    assert trial.candidates()[f"{A}/3"]["likes"] == 4
    assert trial.table("candidates").group_by("date").len().sort("date")["len"].to_list() == [1, 2, 3, 4]
    assert trial.table("ledger").select("stage", "state", "n_posts").rows() == [("collections", "done", 1)] * 4


def test_a_post_that_is_nothing_to_a_collection_leaves_its_lists_alone(trial):
    def inodes():
        return [path.stat().st_ino for path in table_files(trial.lake, "candidates")]

    tweet = "https://x.com/ada/status/7"
    trial.add([linking(1, 1, A), linking(2, 30, tweet)]).advance()
    before, rows = inodes(), published(trial)
    trial.add([post(3, 2, text="cats", links=[B])]).advance()
    assert (inodes(), published(trial), trial.pending()) == (before, rows, [])
    trial.add([post(7, 3, source="twitter", text="dogs", links=[B])]).advance()
    assert trial.seeds() == [A, B]
    table_files(trial.lake, "candidates")[0].unlink()
    trial.advance()
    assert trial.table("candidates")["date"].n_unique() == 2


def test_a_page_that_comes_with_an_unrelated_post_counts_for_its_site(trial):
    trial.add([linking(1, 1, A)]).advance()
    page = {"url": B, "final_url": B, "title": "Lagos flood", "status": 200, "fetched_at": at(2), "checked_at": at(2)}
    StoreTable(trial.lake, "pages").upsert([page])
    trial.add([post(2, 2, text="cats")]).advance()
    assert trial.candidates()[A]["n_domain_matches"] == 1


def scattered(seed):
    rng = random.Random(seed)
    leads = ["lagos flood", "lagos", "flood", "cats"]
    return [
        linking(n, rng.uniform(0, 96), f"{A}/{rng.randrange(20)}", text=f"{rng.choice(leads)} {prose(n % 30, 3)} w{n}")
        for n in range(120)
    ]


@pytest.mark.parametrize("seed", range(2))
def test_any_split_of_the_posts_gives_the_same_rows(tmp_path, seed):
    whole, pieces = (Collecting(tmp_path / name, {"collections.history_days": 2}) for name in "ab")
    posts = scattered(seed)
    whole.open("lagos", "lagos flood").add(posts).advance()
    pieces.open("lagos", "lagos flood")
    for start in range(0, len(posts), 40):
        pieces.add(posts[start : start + 40]).advance()
    assert published(pieces) == published(whole)
    assert whole.table("candidates")["date"].n_unique() == 2


def test_later_replies_and_pages_reach_the_lists_of_earlier_days(tmp_path):
    whole, pieces = (Collecting(tmp_path / name).open("lagos", "lagos flood") for name in "ab")
    first, later = [linking(1, 1, A), linking(2, 30, B)], [linking(3, 54, reply_to="1")]
    page = {"url": B, "final_url": B, "title": "Lagos flood", "status": 200, "fetched_at": at(55), "checked_at": at(55)}
    pieces.add(first).advance()
    for trial in (whole, pieces):
        StoreTable(trial.lake, "pages").upsert([page])
        trial.add(first + later).advance()
    assert published(pieces) == published(whole)
    assert pieces.table("candidates").sort("date")["is_micro_collection", "n_domain_matches"].row(0) == (True, 1)


def test_neither_the_size_of_a_task_nor_what_shares_it_changes_a_row(tmp_path, monkeypatch):
    whole = fill(Collecting(tmp_path / "whole"), seed=0)
    shutil.copytree(tmp_path / "whole", tmp_path / "pieces")
    pieces = Collecting(tmp_path / "pieces")
    for name, options in OPENINGS.items():
        whole.open(name, **options)
    whole.advance()
    for module, name, size in [
        (splitting, "LINKS_A_TASK", 150),
        (tasks, "POSTS_A_TASK", 40),
        (spooling, "ROWS_A_SLICE", 30),
        (batches, "PART_ROWS", 30),
        (spooling, "BYTES_A_PIECE", 40_000),
        (copies, "CHARACTERS_A_BATCH", 10_000),
    ]:
        monkeypatch.setattr(module, name, size)
    for names in (["all", "york"], ["lagos"]):
        for name in names:
            pieces.open(name, **OPENINGS[name])
        pieces.advance()
    assert published(pieces) == published(whole)
    rows = whole.table("candidates")
    assert all(rows[name].count() for name in ("duplicate_of", "domain_followers", "distance_km", "n_references"))
    assert all(pl.read_parquet(path)["url"].is_sorted() for path in table_files(pieces.lake, "candidates"))


def test_a_reply_follows_its_parent_only_within_the_collections_period(tmp_path):
    replies = [post(n, n, text="so sad", reply_to=parent) for n, parent in ((4, "1"), (5, "3"))]
    trial = Collecting(tmp_path).open("lagos", "lagos flood", since=at(2))
    trial.add([linking(1, 1, A), linking(3, 3, B), *replies]).advance()
    assert trial.members() == {"3": "query", "5": "reply"}


@pytest.mark.spark
def test_spark_gives_the_same_rows(tmp_path):
    trials = {name: Collecting(tmp_path / name).open("lagos", "lagos flood") for name in ("local", "spark")}
    for engine, trial in trials.items():
        trial.add(scattered(0)).advance(engine)
    assert published(trials["spark"]) == published(trials["local"])


def test_a_failed_gate_publishes_nothing(trial, monkeypatch):
    trial.add([linking(1, 1, A)]).advance()
    before = published(trial)
    with monkeypatch.context() as patch:
        # The store would refuse the post itself.
        patch.setattr(gates, "gate", lambda *_: None)
        trial.add([linking(2, 2, B, replies=-1)])
    with pytest.raises(GateError, match="replies"):
        trial.advance()
    assert published(trial) == before
    assert trial.table("ledger")["state"].to_list() == ["failed"]


def test_a_short_run_after_a_failed_gate_keeps_the_later_days(trial):
    trial.add([linking(1, 1, A), linking(2, 30, B)]).advance()
    with pytest.raises(GateError):
        trial.add([linking(3, 2, B, replies=-1)]).advance()
    trial.add([linking(3, 2, B)]).advance(end=at(24))
    assert sorted(trial.table("collection_posts")["id"]) == ["1", "2", "3"]


def test_a_record_that_breaks_its_contract_is_not_stored(trial):
    row = {"link": A, "link_key": A, "url": A, "state": "rejected", "n_tries": 1, "tried_at": at(0)}
    with pytest.raises(GateError, match="only a live link has no reason"):
        StoreTable(trial.lake, "resolutions").upsert([row])
    assert trial.table("resolutions").is_empty()


def test_a_crash_while_publishing_is_mended_by_the_next_run(trial, monkeypatch):
    trial.add([linking(1, 1, A)]).advance()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(publishing, "put_in_place", lambda *_: 1 / 0)
        trial.add([linking(2, 2, B)]).advance()
    trial.advance()
    assert trial.table("collections")["n_candidates"].item() == 2


def test_in_the_area_one_word_of_the_query_is_enough(tmp_path):
    ring = [[3, 6], [4, 6], [4, 7], [3, 7], [3, 6]]
    area = Area.of(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    inside, outside = {"latitude": 6.5, "longitude": 3.4}, {"latitude": 60.0, "longitude": 10.0}
    posts = [
        post("here", text="flood outside", **inside),
        post("resident", text="flood again", author_location="Lagos, Nigeria"),
        post("away", text="flood here", author_location="Lagos, Nigeria", **outside),
        post("lunch", text="lunch", **inside),
        post("afar", text="lagos flood", **outside),
    ]
    trial = Collecting(tmp_path).open("lagos", "lagos flood", area=area).add(posts)
    trial.advance()
    assert trial.members() == {"here": "area", "resident": "area", "afar": "query"}
    assert trial.table("collections").select("latitude", "longitude").row(0) == (6.5, 3.5)


@pytest.mark.parametrize("year", [1970, 2019, 2099])
def test_a_stray_date_dates_nothing_and_loses_no_link(trial, year):
    lone = "https://news.example/lone"
    trial.add([linking(1, 1, A), linking(9, 0, B, lone, created_at=at(0).replace(year=year, day=1))]).advance()
    trial.add([linking(2, 2, B), linking(3, 30, B)]).advance()
    assert trial.table("collections").select("start", "n_posts").row(0) == (at(1), 4)
    assert trial.table("candidates").select("date", "url", "created_at").rows() == [
        (at(0).date(), A, at(1)),
        (at(0).date(), B, at(2)),
        (at(24).date(), A, at(1)),
        (at(24).date(), B, at(2)),
        (at(24).date(), lone, None),
    ]
    assert trial.pending() == []


def test_the_command_opens_changes_fills_and_closes(tmp_path, capsys):
    trial = Collecting(tmp_path).add([linking(1, 1, A), linking(2, 30, B), post(3, 31, text="cats")])
    (tmp_path / "mine.csv").write_text("Our picks\n\nTitle;URL\nMap;https://gov.example/map\nOops;ftp://x\n")
    assert main(["collect", "lagos"]) == main(["run", "--only", "collections"]) == 0
    assert set(trial.members().values()) == {"stream"}
    assert trial.candidates()[A]["is_first_report"]
    assert main(["collect", "lagos", "--query", "lagos flood", "--since", "2020-01-07"]) == 0
    assert main(["collect", "lagos", "--links", "mine.csv"]) == main(["collect", "lagos", "--close"]) == 0
    assert "line 5: skipped" in capsys.readouterr().err
    trial.advance()
    assert {url: row["origins"] for url, row in trial.candidates().items()} == {
        B: ["post"],
        "https://gov.example/map": ["curator"],
    }
    assert trial.table("collections").select("state", "query", "start").row(0) == ("closed", "lagos flood", at(24))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["../up"], "cannot name"),
        (["LAGOS"], "more than capitals"),
        (["lagoss", "--close"], "Did you mean 'lagos'"),
        (["lagos", "--close", "--query", "x"], "no other option"),
        (["new", "--since", "yesterday"], "ISO 8601"),
        (["new", "--area", "missing.geojson"], "missing.geojson"),
        (["new", "--links", "missing.txt"], "missing.txt"),
    ],
)
def test_a_bad_command_changes_nothing(trial, capsys, arguments, cause):
    assert main(["collect", *arguments]) == 1
    assert cause in capsys.readouterr().err
    assert trial.table("openings").select("collection", "closed_at").rows() == [("lagos", None)]


def test_a_post_with_a_stray_date_has_its_distance_though_no_dated_post_has_a_link(tmp_path):
    stray = linking("stray", 0, A, latitude=6.5, longitude=3.5) | {"created_at": at(0).replace(year=1970, day=1)}
    trial = Collecting(tmp_path).add([stray, *(linking(number, number) for number in range(5))])
    trial.open("lagos", **OPENINGS["lagos"]).advance()
    assert trial.candidates()[A]["distance_km"] == 0
