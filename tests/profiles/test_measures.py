import json
import subprocess
import tarfile
from datetime import UTC, datetime
from itertools import permutations
from math import sqrt
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from groundswell.lake.contracts import contract
from groundswell.stages.profiles.method import diversity, phrases, terms
from groundswell.stages.profiles.method.comparing import COMPARED, comparable_values, distances
from groundswell.stages.profiles.method.describing import describe
from groundswell.stages.profiles.method.mentions import mentioned_dates
from groundswell.stages.profiles.method.readability import reading_grades
from support.seeds import ARTICLE

TOOLS = Path(__file__).parents[2] / ".venv-tools/bin"
SUMGRAM = """
import json, sys
from sumgram.sumgram import get_top_sumgrams
found = get_top_sumgrams([{"text": text} for text in json.load(sys.stdin)], 2, {"sentence_tokenizer": "regex"})
print(json.dumps([each["ngram"] for each in found["top_sumgrams"]]))
"""
MATRICES = st.integers(1, 9).flatmap(
    lambda width: st.lists(st.lists(st.sampled_from([0, 0, 1, 3]), min_size=width, max_size=width), min_size=1)
)


def day(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def of_texts(*texts):
    return describe(pl.DataFrame({"url": [f"https://a.example/{n:04}" for n in range(len(texts))], "page_text": texts}))


def summary(*texts):
    return of_texts(*texts).summary.row(0, named=True)


def by_definition(matrix, similarity):
    pages = [np.array(row) for row in matrix if any(row)]
    pairs = [similarity(a, b) ** 2 for a, b in permutations(pages, 2)]
    return pytest.approx(1 - sqrt(sum(pairs) / len(pairs)), abs=1e-6) if pairs else None


def are_alike(a, b):
    a, b = set(np.flatnonzero(a)), set(np.flatnonzero(b))
    return 0.4 * len(a & b) / len(a | b) + 0.6 * len(a & b) / min(len(a), len(b)) >= 0.27


@pytest.fixture(scope="module")
def harvey(shared):
    with tarfile.open(shared / "samples/ngrams/hurricane_harvey_447.tar.gz") as archive:
        return [archive.extractfile(each).read().decode() for each in archive if each.isfile()]


@given(MATRICES)
def test_both_diversities_equal_their_definitions(matrix):
    counts = csr_array(np.array(matrix, np.float32))
    assert diversity.cosine_diversity(counts) == by_definition(matrix, lambda a, b: a @ b / sqrt((a @ a) * (b @ b)))
    assert diversity.entity_diversity(counts) == by_definition(matrix, are_alike)


def test_groups_of_pages_estimate_entity_diversity_closely(monkeypatch):
    rng = np.random.default_rng(1)
    counts = csr_array((rng.random((1_500, 200)) < 0.6 / np.arange(1, 201) ** 0.6).astype(np.float32))
    exact = diversity.entity_diversity(counts)
    monkeypatch.setattr(diversity, "GROUP_PAGES", 300)
    assert 0.2 < exact < 0.9
    assert diversity.entity_diversity(counts) == pytest.approx(exact, abs=0.005)


def test_diversity_runs_from_copies_to_pages_that_share_nothing():
    def both(*texts):
        return [summary(*texts)[name] for name in ("content_diversity", "entity_diversity")]

    assert both(ARTICLE, ARTICLE, ARTICLE) == [0, 0]
    assert both("Floods reach Lagos.", "Goals by Maradona.") == [1, 1]
    assert both("Floods came.", "Floods came.") == [0, None]
    assert both(ARTICLE, " ", None) == [None, None]


@pytest.mark.skipif(not (TOOLS / "sumgram").exists(), reason="needs tests/requirements-tools.txt in .venv-tools")
def test_top_phrases_agree_with_sumgram(harvey):
    def bare(found):
        return {" ".join(word for word in phrase.split() if word not in ("a", "of", "the")) for phrase in found}

    run = [TOOLS / "python", "-c", SUMGRAM]
    theirs = subprocess.run(run, input=json.dumps(harvey), capture_output=True, text=True, check=True).stdout
    assert len(bare(summary(*harvey)["top_ngrams"]) & bare(json.loads(theirs.splitlines()[-1]))) >= 8


def test_a_profile_does_not_depend_on_batches_or_order(harvey, monkeypatch):
    links = pl.DataFrame({"url": [f"https://a.example/{n}" for n in range(40)], "page_text": harvey[:40]})
    whole = describe(links)
    monkeypatch.setattr(terms, "BATCH_BYTES", 50_000)
    monkeypatch.setattr(phrases, "PAIRS_AT_ONCE", 5_000)
    parts = describe(links.reverse())
    assert (parts.summary.rows(), parts.counts.rows()) == (whole.summary.rows(), whole.counts.rows())


def test_split_names_are_rejoined_and_counted_once_a_page():
    name = "Centers for Disease Control and Prevention"
    counts = of_texts(
        f"The {name} warned. West Africa, West Africa, West Africa. Ebola.",
        f"Virus: ask the {name}. West Africa suffers. Ebola",
        f"Virus news, from the {name}, is grim.",
    ).counts
    assert counts.filter(kind="ngram")["value", "n_links"].rows() == [(name.lower(), 3), ("west africa", 2)]


def test_a_copied_sentence_is_not_listed_in_overlapping_parts():
    listed = " | ".join(summary(ARTICLE, ARTICLE)["top_ngrams"])
    assert max(listed.count(word) for word in ("river", "banks", "canals", "blankets")) <= 2


@given(st.lists(st.text("aB 1.\n#'é字-", max_size=30), min_size=1, max_size=4))
def test_any_text_gives_values_that_the_contract_allows(texts):
    for name, value in summary(*texts).items():
        column = contract("profiles").columns[name]
        assert value is not None or not column.required
        assert value is None or column.min is None or column.min <= value <= (column.max or value)


def test_the_reading_grade_is_the_mean_of_three_formulas():
    # Each sentence has 6 words, 26 letters and 8 syllables. "Dr." ends none.
    texts = pl.Series(["Dr. Smith crossed the open river. " * 6, "Too short.", "El río cubrió toda la ciudad. " * 9])
    grades = [0.39 * 6 + 11.8 * 8 / 6 - 15.59, 5.88 * 26 / 6 - 29.6 / 6 - 15.8, 4.71 * 26 / 6 + 3 - 21.43]
    assert reading_grades(terms.words_of(texts)).to_list() == [pytest.approx(np.mean(grades)), None, None]


@pytest.mark.parametrize(
    ("text", "published", "dates"),
    [
        ("On Aug. 25, 2017, or 25th of August 2017, or 2017-08-25", None, ["2017-08-25"]),
        ("Katrina struck in August 2005.", None, ["2005-08-01"]),
        ("On December 30, and yesterday", "2018-01-03T15:00", ["2017-12-30", "2018-01-02"]),
        ("On December 30, and yesterday", None, []),
        ("Next week. You may 5 times march 20 miles by February 31, 2017", "2018-01-03", ["2018-01-10"]),
    ],
)
def test_mentioned_dates(text, published, dates):
    times = pl.Series([published and day(published)], dtype=pl.Datetime("us", "UTC"))
    assert sorted(mentioned_dates(pl.Series([text]), times)["mentioned_at"]) == list(map(day, dates))


def test_sources_times_and_exposure():
    urls = ["http://www.bbc.co.uk/a?x=1", "https://www.bbc.co.uk/a", "https://news.bbc.co.uk/", "https://x.com/a"]
    links = {
        "url": [*urls, "https://netflix.com/"],
        "published_at": [day("2020-01-01"), day("2020-01-08"), day("2020-02-01"), None, None],
        "collected_at": day("2020-01-11"),
        "is_archived": [True, False, True, True, None],
    }
    row = describe(pl.DataFrame(links)).summary.row(0, named=True)
    expected = {"url_diversity": 0.75, "host_diversity": 0.75, "domain_diversity": 0.5, "social_share": 0.2}
    expected |= {"median_age_days": 3, "n_dated": 3, "archived_share": 0.75, "n_looked_up": 4}
    expected |= dict.fromkeys(["posted_share", "top_ngrams", "content_diversity", "reading_grade", "n_mentioned_dates"])
    assert {name: row[name] for name in expected} == expected
    assert row["top_hosts"][0] == "bbc.co.uk"


def test_a_short_link_s_source_is_unknown():
    short, columns = (
        ["https://t.co/a", "https://t.co/b", "http://bit.ly/c"],
        ["host_diversity", "domain_diversity", "social_share", "top_hosts_share"],
    )
    assert describe(pl.DataFrame({"url": short})).summary[[*columns, "top_hosts"]].row(0) == (None,) * 5
    mixed = describe(pl.DataFrame({"url": [*short, "https://a.example/", "https://x.com/b"]}))
    assert mixed.summary[columns].row(0) == (1, 1, 0.5, 1)
    assert mixed.counts["value", "share"].rows() == [("a.example", 0.5), ("x.com", 0.5)]


def test_distances_use_the_values_that_both_collections_have():
    stored = [name for name in COMPARED if name in contract("profiles").columns]
    rows = [
        {"collection": "low", "top_ngrams": ["a b"], "reading_grade": 3.0, **dict.fromkeys(stored, 0.0)},
        {"collection": "high", "top_ngrams": ["c d"], "reading_grade": 18.0, **dict.fromkeys(stored, 1.0)},
        {"collection": "bare", **dict.fromkeys(["url_diversity", "host_diversity", "social_share"], 0.25)},
        {"collection": "lone", "social_share": 0.0, "reading_grade": 11.0},
    ]
    profiles = contract("profiles").conform(pl.DataFrame(rows))
    assert distances(profiles).rows()[:4] == [
        ("low", "bare", 0.25, 3),
        ("high", "bare", 0.75, 3),
        ("low", "high", 1, 10),
        ("bare", "lone", None, 1),
    ]
    values = comparable_values(profiles, ["a b", "e f"])
    assert values["topic_similarity"].to_list() == [0.5, 0, None, None]
    assert round(values["reading_level"][-1], 2) == 0.57


def test_impossible_dates_are_not_the_first_or_last_publication():
    days = [datetime(year, 1, 1, tzinfo=UTC) for year in (1970, 2001, 2020, 2099)]
    summary = describe(pl.DataFrame({"url": "https://a.example/", "published_at": days})).summary
    assert summary.select("first_published_at", "last_published_at", "n_dated").row(0) == (days[1], days[2], 2)
