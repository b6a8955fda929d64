import io
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from statistics import mean

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.app.cli.main import main
from groundswell.stages.refind.method import chances, turnover
from groundswell.stages.refind.method.sightings import sightings

CLEAN = "query,date,page,url\nq,2017-05-13,1,http://a/\nq,2017-05-13,2,http://b/\nq,2017-05-14,1,https://a/\n"


def seen(days):
    """From each day's number to the page of each link."""
    rows = [
        ("q", "general", date(2020, 1, 1) + timedelta(day), page, f"https://{link}/")
        for day, pages in days.items()
        for link, page in pages.items()
    ]
    return sightings(pl.DataFrame(rows, ["query", "vertical", "date", "page", "url"], orient="row"))


@pytest.fixture
def refind(capsys):
    def run(*arguments):
        assert main(["refind", *map(str, arguments), "--format", "csv"]) == 0
        return pl.read_csv(io.StringIO(capsys.readouterr().out))

    return run


def test_all_published_rates(shared, refind):
    ours, truth = refind(shared / "data/search/results.csv.gz"), pl.read_csv(shared / "data/search/truth.csv")
    assert ours.columns == truth.columns
    assert sorted(ours.with_columns(pl.col(pl.Float64).round(2)).rows()) == sorted(truth.rows())


def test_the_decay_and_chances_are_near_the_published_ones(shared, refind):
    file = shared / "data/search/results.csv.gz"
    fits = refind(file, "--measure", "fit").filter(pl.col("query").is_null())
    assert fits["a", "b"].to_numpy().ravel() == pytest.approx([0.0362, 0.9560, 0.0469, 0.9370], abs=0.02)
    assert fits["c"].to_list() == pytest.approx([0.9159, 0.9806], rel=0.1)
    after_a_day = refind(file, "--measure", "chance", "--as-published").filter(days=1)
    assert after_a_day["chance"].round(2).to_list() == [0.35, 0.34, 0.38, 0.29, 0.44, 0.40, 0.39, 0.36]


def test_transitions_as_published_are_near_the_thesis_s(shared, refind):
    moves = refind(shared / "data/search/results.csv.gz", "--measure", "transitions", "--as-published")
    for vertical, down, up in (("general", 0.0239, 0.0048), ("news", 0.0801, 0.0009)):
        own = moves.filter(vertical=vertical)
        n_all = own.group_by("query").agg((pl.col("n_links") / pl.col("chance")).first())["n_links"].sum()
        ours = [own.filter(from_page=a, to_page=b)["n_links"].sum() / n_all for a, b in ((1, 5), (5, 1))]
        assert ours == pytest.approx([down, up], rel=0.15, abs=0.001)


@given(st.dictionaries(st.integers(0, 60), st.sets(st.sampled_from("abcdefgh"), min_size=1), min_size=1, max_size=40))
def test_rates_equal_their_definition(days):
    observed = [days[day] for day in sorted(days)]
    found = turnover.rates(seen({day: dict.fromkeys(links, 1) for day, links in days.items()}))
    for size, rates in zip((1, 7, 31), found["replacement_rate", "new_story_rate"].rows(), strict=True):
        blocks = [set().union(*observed[start : start + size]) for start in range(0, len(observed), size)]
        steps = [(len(a - b) / len(a), len(b - a) / len(b)) for a, b in pairwise(blocks)]
        assert rates == (pytest.approx(tuple(map(mean, zip(*steps, strict=True)))) if steps else (None, None))


def test_a_day_that_was_not_searched_is_no_miss():
    results = seen({0: {"a": 1, "b": 2}, 1: {"a": 2, "c": 1}, 3: {"b": 1, "c": 1}})
    columns = "days", "n_links", "n_found"
    assert chances.chances(results, 30)[columns].rows() == [(0, 3, 3), (1, 2, 1), (2, 1, 1), (3, 2, 1)]
    assert chances.chances(results, 2, as_published=True)[columns].rows() == [(0, 3, 3), (1, 3, 1), (2, 3, 1)]
    assert chances.chances(results, 1, by_page=True).filter(days=1)["page", "chance"].rows() == [(1, 0), (2, 0.5)]
    moves = chances.transitions(results)["from_page", "to_page", "chance"]
    assert moves.rows() == [(1, 1, 0.5), (1, 2, 0.5), (2, 0, 1)]
    moves = chances.lifetime_transitions(results)["from_page", "to_page", "chance"]
    assert moves.rows() == [(1, 1, 1 / 3), (1, 2, 1 / 3), (2, 1, 1 / 3)]
    assert turnover.rates(results, by_page=True).filter(period="day")["replacement_rate"].to_list() == [0.5, 1]


def test_the_fit_recovers_a_known_decay_and_declines_to_guess():
    halving = seen({day: dict.fromkeys(range(20 + 2 ** (7 - day)), 1) for day in range(8)})
    assert chances.decay_fits(halving, 30)["a", "b", "c"].row(0) == pytest.approx((20 / 148, 128 / 148, 0.6931), 1e-3)
    assert chances.decay_fits(halving, 2)["a", "b", "c"].row(0) == (None, None, None)
    assert chances.decay_fits(seen({day: {"a": 1} for day in range(5)}), 30)["a", "b", "c"].row(0) == (1, 0, None)


def test_a_query_s_case_makes_no_other_search(refind):
    Path("results.csv").write_text(CLEAN.replace("q,2017-05-14", "Q,2017-05-14"))
    assert refind("results.csv").filter(period="day").rows() == [("Q", "general", "day", 0.5, 0)]


def test_a_query_s_spaces_make_no_other_search(refind):
    spaced = CLEAN.replace("q,2017-05-14", "a\u00a0 q,2017-05-14").replace("\nq,", "\na q,")
    Path("results.csv").write_text(spaced, "utf-8")
    assert refind("results.csv").filter(period="day").rows() == [("a q", "general", "day", 0.5, 0)]


def test_overlap_and_recall_of_a_month_in_the_last_day():
    results = seen({0: dict.fromkeys("abc", 1), 1: dict.fromkeys("cd", 1), 40: dict.fromkeys("ax", 1)})
    assert turnover.overlaps(results)["month", "overlap", "recall"].rows() == [("2020-01", 0.5, 0.25)]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", ";").replace("2017-05-13", "13.05.2017").replace("2017-05-14", "14.05.2017").encode(),
        f"My searches\n\n{CLEAN.replace('query,date,page,url', 'Keyword,Day,Page,Link')},,,\n".encode("utf-16"),
        CLEAN.replace("page", "rank").replace(",2,", ",11,").encode(),
        (CLEAN + CLEAN).encode(),
        CLEAN.replace("https://a/", "https://a/?srsltid=1&utm_source=news")
        .replace("http://a/", "https://www.google.com/url?q=http://a/&ved=2")
        .encode(),
        CLEAN.replace("\n", ",\n").replace("url,", "url,vertical").encode(),
        pl.read_csv(CLEAN.encode()).write_ndjson().encode(),
    ],
    ids=["semicolons", "utf-16 with a title", "ranks", "joined files", "google's marks", "a blank column", "json"],
)
def test_files_as_people_save_them(saved, refind):
    Path("results").write_bytes(saved)
    assert refind("results", "--measure", "transitions").rows() == [
        ("q", "general", 1, 1, 1, 1),
        ("q", "general", 2, 0, 1, 1),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("2017-05-14", "soon"), [], "line 4: 'soon' is not a date"),
        (CLEAN.replace(",2,", ",two,"), [], "line 3: 'two' is not a page"),
        (CLEAN.replace("date", "when"), [], "--map date=COLUMN"),
        (CLEAN.replace("page", "other"), ["--by-page"], "no column called page or rank"),
        (CLEAN, ["--from", "2020-01-01"], "no search results in that range"),
        ("", [], "no search results"),
    ],
)
def test_bad_input_names_its_cause(text, options, message, capsys):
    Path("results.csv").write_text(text)
    assert main(["refind", "results.csv", *options]) == 1
    assert message in capsys.readouterr().err
