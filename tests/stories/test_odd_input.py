"""Posts from wrong clocks, and a setting of an earlier release."""

from datetime import UTC, datetime

import pytest

from groundswell.config import load_settings
from groundswell.lake.streams import read_pin, write_pin
from groundswell.stages.stories.reading import computed_until
from groundswell.stages.topics.stage import describe_windows
from support.posts import at, post
from support.stories import FIRE, QUAKE, VOTE, StoryTrial

REAL = [post("q1", 1, text=QUAKE), post("q2", 2, text=QUAKE), post("v", 3, text=VOTE)]
STRAYS = [
    post("old", 0, text=QUAKE) | {"created_at": datetime(1970, 1, 1, 0, 5, tzinfo=UTC)},
    post("new", 0, text=FIRE) | {"created_at": datetime(2099, 5, 1, tzinfo=UTC)},
]


@pytest.mark.parametrize("batches", [[STRAYS + REAL], [STRAYS, REAL], [REAL, STRAYS]])
def test_posts_from_wrong_clocks_change_nothing(tmp_path, batches):
    trial = StoryTrial(tmp_path)
    for batch in batches:
        trial.add(batch).advance()
    assert trial.table("stories").select("id", "cites").rows() == [("q1", None), ("q2", "q1"), ("v", None)]
    assert trial.table("reading_queue")["id"].to_list() == ["q1", "v"]
    assert computed_until(trial.stream()) == at(4)
    assert not trial.pending()


def test_the_summary_of_topics_gives_the_usual_dates(tmp_path):
    summary = describe_windows(StoryTrial(tmp_path).add(STRAYS + REAL).run())
    assert f"{at(1):%Y-%m-%d %H:%M} to " in summary
    assert "2099" not in summary
    assert "with stray dates" in summary


def test_lakes_and_files_that_have_a_retired_setting_still_work(tmp_path):
    trial = StoryTrial(tmp_path / "lake")
    trial.add(REAL).advance()
    pin = read_pin(trial.lake)
    write_pin(trial.lake, pin.model_copy(update={"settings": pin.settings | {"stories.heavy_citations": 10}}))
    assert trial.advance(overrides={"stories.heavy_citations": 3}) == "Stories: nothing to compute."
    (tmp_path / "old.toml").write_text("[stories]\nheavy_citations = 5\nqueue_size = 7\n")
    assert load_settings(tmp_path / "old.toml").stories.queue_size == 7
