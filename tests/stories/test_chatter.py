"""An event's first report, among short posts that happen to share its words."""

import numpy as np
import pytest

from groundswell.app.demo.creation import create_world
from groundswell.stages.stories.method.detector import Detector
from support.posts import at, post
from support.stories import documents_of, story_settings, word


def stories_of(posts):
    """The id of the first post of each post's story."""
    rows, documents = documents_of(posts, story_settings())
    return dict(zip(rows["id"], rows["id"].gather(Detector(story_settings()).detect(documents)["story"]), strict=True))


def said(number, hours, *words):
    return post(number, hours, text=" ".join(map(word, words)))


def test_the_first_report_of_each_event_in_the_demo_is_a_first_story():
    world = create_world(at(48), port=1)
    statuses = sorted((status for status in world.statuses if status.may_be_kept), key=lambda status: status.id)
    stories = stories_of([post(status.id, text=status.text) | {"created_at": status.created_at} for status in statuses])
    for event in world.events:
        reports = [str(status.id) for status in statuses if status.about == event.name]
        assert stories[reports[0]] == reports[0]
        assert np.mean([stories[report] == reports[0] for report in reports]) > 0.8


@pytest.mark.parametrize(("shared", "hours", "is_cited"), [([0], 1, False), ([0, 1], 1, True), ([0, 1], 72, False)])
def test_a_faint_likeness_needs_two_words_and_a_story_that_is_busy_now(shared, hours, is_cited):
    busy = [said(number, number / 60, *range(8)) for number in range(40)]
    assert stories_of([*busy, said(99, hours, *shared, *range(100, 108))])["99"] == ("0" if is_cited else "99")


@pytest.mark.parametrize(("shared", "hours", "is_cited"), [([0], 1, True), ([0], 72, False), ([0, 1, 2], 72, True)])
def test_one_word_ties_a_short_post_only_to_a_recent_story(shared, hours, is_cited):
    posts = [said(0, 0, *range(4)), said(1, hours, *shared, 100, 101)]
    assert stories_of(posts)["1"] == ("0" if is_cited else "1")
