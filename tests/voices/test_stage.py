import json
import shutil
import tomllib

import polars as pl
import pytest

from groundswell.app.cli.main import main
from groundswell.config import load_settings
from groundswell.config.voices import MasirWeights
from groundswell.errors import GateError
from groundswell.lake.delta import StoreTable
from groundswell.lake.forgotten import ASKED, Forgotten
from groundswell.lake.ledger import Ledger
from groundswell.lake.posts import PostStore
from groundswell.lake.query.tables import read_table
from groundswell.lake.streams import Stream
from groundswell.runtime.engines import open_engine
from groundswell.stages.registry import stage
from groundswell.stages.seeds.method.reasons import PROMINENT
from groundswell.stages.voices.current import current_voices
from groundswell.stages.voices.method.masir import TERMS
from groundswell.times import ALL_TIME
from support.collecting import quick_gates  # noqa: F401
from support.voices import column, edges, frame, post, words

AREA = '{"type": "Polygon", "coordinates": [[[3, 6], [4, 6], [4, 7], [3, 7], [3, 6]]]}'
CROWD = [f"@user{n}" for n in range(20)]
POSTS = [
    *(post(name, 3 * n, f"Flood {words(n)} https://site{n}.example/flood") for n, name in enumerate(CROWD)),
    *(post("ada77", at, f"Flood at {at} cm: {words(at)} https://blog.example/flood-{at}") for at in (2, 40, 1500)),
    post("ada77", -9000, "Lunch", latitude=6.54321, longitude=3.45678),
    post("ada77", -8000, "Holiday", latitude=48.0, longitude=2.0),
    post("late", 1600, "A flood, I hear"),
]
FOLLOWS = [
    (a, b) for n, a in enumerate(CROWD) for m, b in enumerate(CROWD) if n != m and (n * n + 3 * m) % (m + 2) == 0
]


def opened(path="lake", **overrides):
    return Stream.open(load_settings(overrides={"lake.path": path, **overrides}))


def run(stream, *stages, engine="local"):
    return [
        stage(name).advance(stream, ALL_TIME, open_engine(engine, stream.settings)) for name in stages or ["voices"]
    ]


def reasons(stream):
    return [(work.start.day, work.reason.removeprefix("flood: ")) for work in stage("voices").pending(stream, ALL_TIME)]


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    frame("posts", POSTS).write_parquet(folder / "posts.parquet")
    collect = ["collect", "flood", "--query", "flood", "--since", "2024-05-01", "--area", AREA]
    for command in (["ingest", str(folder / "posts.parquet")], collect):
        assert main([*command, "--lake", str(folder / "lake")]) == 0
    stream = opened(folder / "lake")
    StoreTable(stream.lake, "follows").upsert(edges(FOLLOWS))
    run(stream, "collections", "voices", "seeds")
    return folder / "lake"


@pytest.fixture
def stream(ranked, tmp_path):
    shutil.copytree(ranked, tmp_path / "lake")
    return opened()


def test_a_post_from_the_future_leaves_the_current_ranking_as_it_is(stream):
    before = current_voices(stream.lake, "flood")
    PostStore(stream.lake).upsert(frame("posts", [post("seer", 75 * 365 * 1440, "A flood", via="stream")]))
    run(stream, "collections", "voices")
    assert current_voices(stream.lake, "flood").equals(before)


def test_no_published_table_repeats_a_posts_coordinates(stream):
    near = post("bola", 1700, "The flood is here https://near.example/flood", latitude=6.51234, longitude=3.52345)
    far = post("chen", 1701, "What a flood https://far.example/flood", latitude=51.51234, longitude=0.52345)
    frame("posts", [near, far]).write_parquet("more.parquet")
    assert main(["run", "more.parquet"]) == 0
    nearness = dict(
        read_table(stream.lake, "seeds").drop_nulls("qp_author_nearness")["url", "qp_author_nearness"].rows()
    )
    assert nearness == {"https://near.example/flood": 1, "https://far.example/flood": 0}
    published = "".join(str(pl.read_parquet(path).rows()) for path in stream.lake.root.glob("tables/**/*.parquet"))
    assert "near.example" in published
    assert ".51234" not in published


def test_show_gives_the_current_ranking_with_a_share_and_no_coordinates(stream, capsys):
    assert main(["show", "voices", "--format", "jsonl"]) == 0
    out = capsys.readouterr().out
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(row["rank"], row["date"][:10]) for row in rows] == [(n + 1, "2024-05-02") for n in range(22)]
    assert (rows[0]["author"], rows[0]["n_posts"], rows[0]["place"]) == ("ada77", 3, 0.5)
    assert "6.543" not in out
    assert "3.456" not in out
    assert Ledger(stream.lake, "voices").read()["state", "n_posts"].rows() == [("done", 22), ("done", 24)]


def test_the_command_lists_the_parts_and_finds_an_author(stream, capsys):
    assert main(["voices", "--top", "1"]) == 0
    header, _, row = capsys.readouterr().out.splitlines()
    assert ("contribution" in header, "recency" in header, "ada77" in row) == (True, False, True)
    assert main(["voices", "flood", "--author", "USER7", "--format", "jsonl"]) == 0
    assert json.loads(capsys.readouterr().out)["author"] == "@user7"
    assert main(["voices", "flod"]) == 1


def test_only_what_changed_is_ranked_again(stream):
    assert run(stream) == ["Voices: nothing to compute."]
    StoreTable(stream.lake, "follows").upsert(edges([("late", "ada77")]))
    assert reasons(stream) == [(1, "follows changed"), (2, "follows changed")]
    other = opened(**{"voices.method": "masir"})
    assert reasons(other) == [(1, "settings changed"), (2, "settings changed")]
    assert run(other) == ["Voices: the gate passed; ranked 22 authors in 1 collection."]
    assert column(current_voices(stream.lake, "flood"), "follower_interest")["ada77"] > 0
    assert reasons(other) == []


def test_deleted_posts_leave_every_day(stream):
    PostStore(stream.lake).delete(pl.DataFrame({"source": "social", "id": ["ada77--8000"]}))
    run(stream, "collections", "voices")
    assert read_table(stream.lake, "voices").filter(author="ada77")["place"].to_list() == [1, 1]
    PostStore(stream.lake).delete(pl.DataFrame({"source": "social", "id": ["@user3-9", "ada77-1500", "late-1600"]}))
    run(stream, "collections", "voices")
    voices = read_table(stream.lake, "voices")
    assert (voices.height, voices["date"].n_unique(), "@user3" in voices["author"]) == (20, 1, False)


def test_a_forgotten_author_leaves_every_day(stream):
    entry = Forgotten.of(stream.lake).entries(pl.DataFrame({"source": ["*"], "author": ["ada77"]}), ASKED)
    StoreTable(stream.lake, "forgotten").upsert(entry)
    run(stream)
    voices = read_table(stream.lake, "voices")
    assert (voices.height, "ada77" in voices["author"]) == (41, False)


def test_a_failed_gate_publishes_nothing(stream, monkeypatch):
    before = read_table(stream.lake, "voices")
    monkeypatch.setattr("groundswell.stages.voices.method.witness.score", lambda parts: -parts["contribution"])
    with pytest.raises(GateError, match="score is at least 0"):
        run(opened(**{"voices.radius_km": 50}))
    assert read_table(stream.lake, "voices").equals(before)
    assert set(Ledger(stream.lake, "voices").read()["state"]) == {"failed"}


@pytest.mark.spark
def test_spark_gives_the_same_rows(stream):
    local = read_table(stream.lake, "voices")
    shutil.rmtree(stream.lake.folder("tables", "voices"))
    run(stream, engine="spark")
    assert read_table(stream.lake, "voices").equals(local)


def test_prominence_lifts_a_seed_and_names_nobody(stream):
    def best_of_blog():
        seeds = read_table(stream.lake, "seeds")
        assert "ada77" not in seeds.drop("post_ids").write_ndjson()
        return seeds.filter(url="https://blog.example/flood-40").row(-1, named=True)

    lifted = best_of_blog()
    shutil.rmtree(stream.lake.folder("tables", "voices"))
    run(stream, "seeds")
    plain = best_of_blog()
    assert (lifted["prominence"], plain["prominence"]) == (1, None)
    assert lifted["score"] > plain["score"]
    assert set(lifted["reasons"]) - set(plain["reasons"]) >= {PROMINENT}


def test_refitting_recovers_the_weights_behind_the_ratings(stream, tmp_path, capsys):
    wanted = MasirWeights(
        recency=0.1, place=0.3, follower_recency=0, follower_interest=0.4, followee_recency=0.15, followee_interest=0.05
    )
    run(opened(**{"voices.method": "masir"}))
    rating = 1 + 7 * pl.sum_horizontal(pl.col(name) * getattr(wanted, name) for name in TERMS)
    rows = current_voices(stream.lake, "flood").select("author", rating).rows()
    clean = "author,rating\n" + "".join(f"{name},{value}\n" for name, value in rows)
    saved = "My ratings\n\nRating;Handle\n" + "".join(
        f"{str(value).replace('.', ',')};'{name.upper()}\n" for name, value in rows
    )
    for content in (clean.encode(), f"{saved};unrated\n3;stranger\n".encode("utf-16")):
        (tmp_path / "ratings.csv").write_bytes(content)
        assert main(["voices", "--refit", "ratings.csv"]) == 0
        out, err = capsys.readouterr()
        assert tomllib.loads(out)["voices"]["weights"] == pytest.approx(wanted.model_dump(), abs=1e-4)
    assert "Left out 1 rating" in err
    (tmp_path / "groundswell.toml").write_text(out)
    assert load_settings().voices.weights.place == 0.3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("author,stars\nada77,3\n", "one called rating"),
        ("author,rating\nada77,3\nlate,good\n", "line 3"),
        ("author,rating\nada77,3\n", "at least 10"),
        ("author,rating\nada77,\n", "no ratings"),
        ("author,rating,collection\nada77,3,flod\n", "Did you mean 'flood'"),
        ("author,rating\n" + "".join(f"{name},5\n" for name in CROWD), "same rating"),
    ],
)
def test_ratings_that_cannot_be_fitted_are_refused(ranked, tmp_path, capsys, content, message):
    (tmp_path / "ratings.csv").write_text(content)
    assert main(["voices", "--refit", "ratings.csv", "--lake", str(ranked)]) == 1
    assert message in capsys.readouterr().err


def test_coordinates_added_to_a_member_rank_a_collection_without_an_area_again(tmp_path):
    posts = frame("posts", [post(author, minute, "A flood", via="stream") for minute, author in enumerate("abc")])
    posts.write_parquet("posts.parquet")
    for command in (["ingest", "posts.parquet"], ["collect", "flood", "--query", "flood"]):
        assert main(command) == 0
    run(stream := opened(), "collections", "voices")
    PostStore(stream.lake).upsert(posts.head(1).with_columns(latitude=6.5, longitude=3.4))
    run(stream, "collections")
    assert [reason for _, reason in reasons(stream)] == ["locations changed"]
