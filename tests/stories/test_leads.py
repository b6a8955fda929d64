"""What other stages learn from first stories."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.runtime import fingerprints
from groundswell.stages.stories.leads import first_report_versions, first_reports, source_ranks
from groundswell.stages.stories.method.source_rank import LINKS, rank_sources
from groundswell.times import ALL_TIME, Period
from support.posts import at, post
from support.stories import FIRE, QUAKE, VOTE, StoryTrial


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    quake = [
        post(f"q{n}", hours, text=QUAKE, source="blog" if n else "ap") for n, hours in enumerate([23, 25, 25.5, 26])
    ]
    slow = [post(f"v{n}", 20 * n, text=VOTE, source="blog" if n else "afp") for n in range(3)]
    trial = StoryTrial(tmp_path_factory.mktemp("leads"))
    trial.add([*quake, *slow, post("f", 1, text=FIRE, source="blog")]).advance()
    return trial


def test_first_reports_are_those_asked_for_that_came_first_in_the_period(trial):
    stream, period = trial.stream(), Period(at(1), at(26))
    assert sorted(first_reports(stream, period, pl.Series(["f", "q0", "q1"])).rows()) == [("ap", "q0"), ("blog", "f")]
    assert first_reports(stream, period, pl.Series(["f"])).rows() == [("blog", "f")]
    assert first_reports(stream, Period(at(26)), pl.Series(["f", "q0"])).is_empty()


def test_the_source_that_is_followed_leads(trial):
    ranks = source_ranks(trial.lake).select("source", "n_first_stories", "n_citations")
    assert ranks.rows() == [("ap", 1, 3), ("afp", 1, 2), ("blog", 1, 0)]


def test_there_are_no_leads_before_the_stage_has_run(tmp_path):
    stream = StoryTrial(tmp_path).stream()
    firsts = first_reports(stream, ALL_TIME, pl.Series(["f"]))
    assert not any(map(len, [firsts, source_ranks(stream.lake)]))


@given(st.lists(st.integers(0, 5), min_size=16, max_size=16))
def test_source_scores_are_the_dominant_eigenvector(counts):
    citations, names = np.reshape(counts, (4, 4)), "abcd"
    links = [(names[i], names[j], int(n)) for (i, j), n in np.ndenumerate(citations) if n]
    ranks = rank_sources(pl.DataFrame(links + [(name, None, 1) for name in names], LINKS, orient="row"))
    scores = ranks.sort("source")["score"].to_numpy()
    citations[citations.sum(axis=1) == 0] = 1
    surfer = 0.85 * citations / citations.sum(axis=1, keepdims=True) + 0.15 / 4
    assert scores @ surfer == pytest.approx(scores)
    assert scores.sum() == pytest.approx(1)


def test_a_late_follow_up_changes_later_files_but_not_the_version_of_their_first_reports(tmp_path):
    trial = StoryTrial(tmp_path).add(
        [post(1, 0, text=QUAKE), post(2, 30, text=VOTE), post(3, 31, text=VOTE + " coast")]
    )
    trial.advance()
    files, versions = fingerprints.of_files(trial.lake, "stories"), first_report_versions(trial.lake)
    trial.add([post(4, 1, text=QUAKE)]).advance()
    assert not set(files.values()) & set(fingerprints.of_files(trial.lake, "stories").values())
    assert first_report_versions(trial.lake) == versions
    trial.add([post(5, 2, text=FIRE)]).advance()
    assert [own == versions[day] for day, own in first_report_versions(trial.lake).items()] == [False, True]
    min(files).write_bytes(b"damaged")
    assert first_report_versions(trial.lake)[at(0).date()] == [""]
