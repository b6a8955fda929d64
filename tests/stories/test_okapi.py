"""`okapi` against a plain transcription of the published method."""

import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.errors import SettingsError
from groundswell.stages.stories.method.detector import Detector
from groundswell.stages.stories.method.reference import Reference
from groundswell.stages.stories.method.terms import count_terms
from support.posts import post
from support.stories import FIRE, OKAPI, QUAKE, VOTE, StoryTrial, documents_of, reports, story_settings

EXHAUSTIVE = OKAPI | {"stories.method": "exhaustive", "stories.okapi.saved_terms": 2, "stories.okapi.filter_terms": 1}


def weighed(texts, saved_terms):
    counts = [Counter(word for word in text.split() if word.startswith("z")) for text in texts]
    df = Counter(word for count in counts for word in count)
    idf = {word: math.log((len(texts) - n + 0.5) / (n + 0.5)) for word, n in df.items()}
    mean = sum(map(len, texts)) / len(texts)
    documents = []
    for text, tf in zip(texts, counts, strict=True):
        top = sorted(tf, key=lambda word, tf=tf: -tf[word] * idf[word])[:saved_terms]
        documents.append({word: 2.2 * tf[word] / (1.2 * (0.25 + 0.75 * len(text) / mean) + tf[word]) for word in top})

    def similarity(a, b):
        return sum(weight * documents[b].get(word, 0) * idf[word] for word, weight in documents[a].items())

    return documents, similarity


def transcribed(rows, okapi):
    documents, similarity = weighed(rows["text"].to_list(), okapi.saved_terms)
    tops, times = [set(list(terms)[: okapi.filter_terms]) for terms in documents], rows["created_at"]
    saved, stories = [], []
    for new in range(len(documents)):
        compared = (
            old for old in reversed(saved) if times[new] - times[old] <= okapi.max_age and tops[new] & tops[old]
        )
        stories.append(
            next((old for old in compared if similarity(new, old) >= okapi.threshold), new if tops[new] else -1)
        )
        if stories[-1] == new:
            saved.append(new)
    return stories


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from([(250, 10), (6, 2), (3, 3)]), st.sampled_from(["3h", "29d"]))
def test_it_decides_as_the_paper_does(seed, sizes, max_age):
    names = ("stories.okapi.saved_terms", "stories.okapi.filter_terms", "stories.okapi.max_age")
    chosen = story_settings(OKAPI | dict(zip(names, (*sizes, max_age), strict=True)))
    rows, documents = documents_of(reports(seed), chosen)
    assert Detector(chosen).detect(documents)["story"].tolist() == transcribed(rows, chosen.okapi)


def test_the_exhaustive_baseline_cites_the_story_of_the_most_similar_earlier_document():
    chosen = story_settings(EXHAUSTIVE)
    rows, documents = documents_of(reports(1, n_posts=600), chosen)
    _, similarity = weighed(rows["text"].to_list(), None)
    verdicts, in_parts = Detector(chosen).detect(documents), Detector(chosen)
    for new in range(0, 600, 13):
        found, story, scores = *verdicts[["score", "story"]][new], [similarity(new, old) for old in range(new)]
        assert found == pytest.approx(max([0, *scores]), abs=1e-4)
        nearest = np.isclose(scores, found, atol=1e-4)
        assert story in (verdicts["story"][:new][nearest] if found >= chosen.okapi.threshold else (new, -1))
    parts = [in_parts.detect(documents.part(start, start + 1)) for start in range(600)]
    assert np.concatenate(parts).tolist() == verdicts.tolist()


def test_the_exhaustive_baseline_takes_no_budget():
    with pytest.raises(SettingsError, match="takes no max_saved"):
        story_settings(EXHAUSTIVE | {"stories.max_saved": 5_000})


def test_terms_are_porter_stems_without_stop_words_and_unknown_ones_have_idf_one():
    terms = count_terms(pl.Series(["generously, however, generate", "walrus"]), "okapi")
    assert terms.entries["count"].tolist() == [2, 1]
    documents = Reference.of(terms.part(0, 1), 250).weigh(terms.part(1, 2), np.zeros(1), np.zeros((1, 0)))
    assert documents.entries["query"] == documents.entries["weight"]


def test_a_named_file_gives_the_idf_and_a_change_to_it_recomputes(tmp_path):
    def write(text):
        texts = [text] * 20 + [FIRE] * 20
        pl.DataFrame({"id": range(40), "created_at": "2019-01-01", "text": texts}).write_csv(tmp_path / "idf.csv")

    trial = StoryTrial(
        tmp_path, OKAPI | {"stories.okapi.reference": tmp_path / "idf.csv", "stories.okapi.threshold": 5}
    )
    trial.add([post(1, text=QUAKE), post(2, 1, text=QUAKE)])
    with pytest.raises(SettingsError, match=r"Cannot read stories\.okapi\.reference"):
        trial.advance()
    for commonplace, firsts in ((VOTE, [True, False]), (QUAKE, [True, True])):
        write(commonplace)
        trial.advance()
        assert trial.table("stories")["is_first"].to_list() == firsts


def test_the_exhaustive_method_runs_as_a_stage_and_resumes_from_checkpoints(tmp_path):
    posts = reports(3, hours=30)
    whole, in_steps = (StoryTrial(tmp_path, EXHAUSTIVE).add(posts) for _ in range(2))
    whole.advance()
    for hour in (5, 6, 20):
        in_steps.advance(hour, hour + 1)
    in_steps.advance()
    assert in_steps.published() == whole.published()
    chosen = story_settings(EXHAUSTIVE)
    rows, documents = documents_of(posts, chosen)
    verdicts = Detector(chosen).detect(documents)
    firsts = rows["id"].filter(verdicts["story"] == verdicts["number"])
    assert set(whole.table("stories").filter("is_first")["id"]) == set(firsts)
