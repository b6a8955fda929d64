import pytest

from support.happenings import QUAKE, burst, chatter
from support.tracking_events import tracked, wave

CHATTER, REAL = chatter(range(60), 25), burst(QUAKE, {55: 12, 56: 12})


def of_wave(posts):
    """The real event beside the wave must be the only news, and take none of it."""
    events = tracked(CHATTER + REAL + posts)
    (news,) = (event for event in events if event["kind"] == "news")
    assert len(news["ids"]) >= 20
    assert all(id.startswith("earthquake") for id in news["ids"])
    return [event for event in events if event is not news]


@pytest.mark.parametrize(
    ("posts", "kind", "reason"),
    [
        (wave("{} #MakeAFilmEdible", 50), "game", "One hashtag carries 100%"),
        (wave("Good morning coffee {} #DailyBrew", 50), "game", "only with one hashtag"),
        (wave("Gadgetron raffle {}", 50, 200, links=["https://prize.example/win"]), "advert", "lead to one page"),
        (wave("Slimtea cleanse {} @ann{n} @bob{n}", 50), "advert", "other accounts' names"),
        (wave("Tell Parliament to scrap the Harbour tunnel plan", 50, 200), "campaign", "are copies"),
        (wave("Tell Parliament to scrap the Harbour tunnel plan {}", 50, n_words=1), "campaign", "one template"),
        (wave("Omaha hogs {n} cwt 48.50 up 0.50 top 49 {}", 50), "routine", "tables of figures"),
        (wave("Lotto draw {}", 50, 300, author="bulletins"), "routine", "one account"),
    ],
    ids=["game", "ritual", "one link", "tagging", "copies", "template", "figures", "one account"],
)
def test_what_is_not_news_is_listed_with_its_reason(posts, kind, reason):
    events = of_wave(posts)
    assert {event["kind"] for event in events} == {kind}
    assert reason in events[0]["reason"]


def test_a_day_of_the_week_is_no_event():
    assert of_wave(wave("Happy Wednesday {}", 50) + wave("Onsdag {}", 51)) == []


def test_what_burst_a_week_ago_is_routine():
    shows = [each for hour in (30, 198) for each in wave("Strictly Ballroom {}", hour)]
    assert [event["kind"] for event in tracked(chatter(range(202), 10) + shows)] == ["news", "routine"]


@pytest.mark.parametrize(
    "template",
    [
        "Kathmandu earthquake rubble {} #NepalQuake",
        "Kathmandu earthquake {} please send help @ministry @army",
        "Kathmandu earthquake 7.8 at 11:56 depth 15 km {n} dead {}",
    ],
    ids=["hashtag", "tagging", "figures"],
)
def test_a_disaster_may_have_the_marks_of_other_kinds(template):
    assert [event["kind"] for event in tracked(CHATTER + wave(template, 50, n_words=9))] == ["news"]
