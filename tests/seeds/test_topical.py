from random import Random
from statistics import mean

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from groundswell.lake.gates import evidence
from groundswell.stages.seeds.method import Subject, lists, tokens
from groundswell.stages.seeds.method.likeness import earlier_of_same_story
from groundswell.stages.seeds.standalone import rank_links
from support.collecting import prose
from support.queries import QUERY_CASES
from support.seeds import ARTICLE, HEADLINE, ORIGINAL, QUERY, START, flood_links, link, ranked, seed

FAMOUS = {"likes": 90_000, "shares": 40_000, "replies": 9_000, "author_followers": 5_000_000, "domain_followers": 10**7}
MODEST = {"likes": 3, "shares": 1, "replies": 0, "author_followers": 200, "domain_followers": 900}


def test_each_link_is_compared_with_every_earlier_one_of_its_list():
    rng = Random(0)
    sets = [set(rng.sample(range(12), rng.randrange(7))) for _ in range(90)]

    def is_same(one, other):
        return one & other and 25 * len(one & other) ** 2 >= 4 * len(one) * len(other)

    expected = [sum(bool(is_same(own, other)) for other in sets[at // 30 * 30 : at]) for at, own in enumerate(sets)]
    stems = pl.Series(map(list, sets), dtype=pl.List(pl.UInt64))
    assert earlier_of_same_story(np.arange(90) // 30, stems).tolist() == expected


def test_relevance_comes_before_popularity():
    seeds = ranked([*flood_links(**MODEST), link("https://star.example/new-album", "My new album is out", **FAMOUS)])
    star = seed(seeds, "https://star.example/new-album")
    assert star["rank"] > 3
    assert "Lowered: matches little or none of the query" in star["reasons"]


@pytest.mark.parametrize("reference_text", ["", ARTICLE])
def test_the_size_of_a_batch_changes_no_row(monkeypatch, reference_text):
    links = flood_links(page_text=ARTICLE)
    subject = Subject(f"{QUERY} OR rescue OR #LagosRain", reference_text=reference_text)
    whole = ranked(links, subject)
    monkeypatch.setattr(tokens, "TEXTS_A_BATCH", 2)
    assert ranked(links, subject).equals(whole)
    assert whole["qp_relevance"].n_unique() > 2
    monkeypatch.setattr(lists, "SHARD_ROWS", 2)
    assert_frame_equal(ranked(links, subject), whole, rel_tol=1e-12)


@pytest.mark.parametrize(
    "spam",
    [
        link("https://pills.example/buy", f"{QUERY} " * 5 + "buy cheap pills"),
        link(
            "https://pills.example/lagos-river-flood", f"{QUERY}, " * 3 + "best casino bonus offers, click to win now"
        ),
        link("https://pills.example/lagos-river-flood-lagos-river-flood", QUERY),
        link("https://pills.example/lagos-river-flood", "#lagos #river #flood #news #viral #free #win #cash #deal"),
        link("https://pills.example/a", HEADLINE, title=f"{QUERY} {QUERY} best {QUERY}"),
        link(
            "https://pills.example/lagos-river-flood", QUERY, page_text=f"The {QUERY} is why you need our pills. " * 20
        ),
    ],
)
def test_popular_stuffed_spam_loses_to_every_honest_report(spam):
    found = seed(ranked([*flood_links(**MODEST), spam | FAMOUS | {"created_at": START}]), spam["url"])
    assert found["rank"] > 3
    assert "Lowered: stuffed with keywords or hashtags" in found["reasons"]


@pytest.mark.parametrize(
    "honest",
    [
        {"text": f"{HEADLINE} #Lagos #LagosKids #LagosRiverFlood"},
        {"text": "\n".join(f"Lagos river flood, day {day}" for day in range(9)), "n_posts": 9},
        {"text": f"{QUERY} " * 5, "page_text": ARTICLE},
    ],
)
def test_hashtags_many_posts_and_a_spammers_post_do_not_make_a_page_spam(honest):
    assert "stuffed" not in str(seed(ranked(flood_links(**honest)), ORIGINAL)["reasons"])


@pytest.mark.parametrize(
    "copy",
    [
        link("https://scraper.example/lagos-river-flood", f"RT {HEADLINE} via @scraper https://t.co/a", hours=3),
        link("https://scraper.example/p/lagos-river-flood-forces-thousands-from-homes.html", "Read this", hours=3),
        link("https://scraper.example/7", QUERY, hours=3, title=f"{HEADLINE} - Scraper"),
        link("https://scraper.example/lagos-river-flood", QUERY, hours=3, page_text=f"From our partners. {ARTICLE}"),
        link("https://scraper.example/lagos-river-flood", QUERY, hours=0, duplicate_of=ORIGINAL),
    ],
)
def test_a_popular_copy_loses_to_the_original(copy):
    page = {"page_text": ARTICLE} if "page_text" in copy else {}
    rows = [*flood_links(title=HEADLINE, **page, **MODEST), copy | FAMOUS]
    seeds = rank_links(pl.DataFrame(rows, infer_schema_length=None), QUERY)
    found = seed(seeds, copy["url"])
    assert found["duplicate_of"] == ORIGINAL in seeds["url"][:2]
    assert found["rank"] > 3
    assert "Lowered: a copy of another seed" in found["reasons"]


def test_links_of_one_post_and_copies_of_a_rejected_page_are_not_copies():
    rows = [
        *flood_links(),
        link("https://agency.example/map", HEADLINE),
        link("https://gone.example/a", rejected="not found"),
        link("https://mirror.example/a", duplicate_of="https://gone.example/a"),
    ]
    seeds = ranked(rows)
    assert seeds["duplicate_of"].count() == 0
    assert "https://gone.example/a" not in seeds["url"]


def test_a_first_report_lifts_its_link_and_says_so():
    rows = [link(f"https://{site}.example/lagos-river-flood", is_first_report=site == "b") for site in "abc"]
    first = ranked(rows).row(0, named=True)
    assert first["url"] == "https://b.example/lagos-river-flood"
    assert first["reasons"][0] == "The first report of its story"


@pytest.mark.parametrize(("standing", "place"), [(FAMOUS, 2), (MODEST, 7)])
def test_sites_take_turns_but_stay_above_what_is_off_topic(standing, place):
    """Quality comes before diversity: an equal site is next, and a far weaker one waits for six links of twenty."""
    rows = [link(f"https://big.example/{number}/lagos-river-flood", **FAMOUS) for number in range(20)]
    rows += [link("https://small.example/lagos-river-flood", **standing), link("https://food.example/soup", **FAMOUS)]
    seeds = ranked(rows)
    assert seeds.filter(domain="small.example")["rank"].item() == place
    assert seeds["domain"][-1] == "food.example"


def test_words_and_hours_of_the_best_matches_lift_a_link_with_part_of_the_query():
    reports = [link(f"https://{n}.example/", f"{QUERY} {prose(n, 8)} rescue boats", hours=n) for n in range(8)]
    texts = {"alike": ("rescue boats", 4), "late": ("rescue boats", 400), "unlike": ("fashion week", 4)}
    rest = [link(f"https://{name}.example/", f"Lagos {text}", hours) for name, (text, hours) in texts.items()]
    domains = ranked([*reports, *rest])["domain"].to_list()
    assert domains.index("alike.example") < min(domains.index("late.example"), domains.index("unlike.example"))


def test_the_querys_words_count_for_more_side_by_side():
    titles = ["Cup of world", "World cup of", "Cup of the world"]
    seeds = ranked([link(f"https://{n}.example/", title=title) for n, title in enumerate(titles)], Subject("world cup"))
    assert seeds["title"][0] == "World cup of"


def test_one_story_does_not_fill_the_top():
    retold = [link(f"https://{n}.example/", f"{QUERY}: governor visits market {prose(n, 2)}") for n in range(40)]
    others = [link(f"https://o{n}.example/", f"{QUERY}: {word} market {prose(-n, 3)}") for n, word in [(1, "governor")]]
    seeds = ranked([*retold, *others])
    assert seed(seeds, others[0]["url"])["rank"] < 10
    assert "Lowered: a better seed tells the same story" in seeds["reasons"][-1]


def test_check_ins_that_differ_in_a_count_are_copies():
    rows = [link(f"https://t.co/A{n}", f"I'm at {QUERY} party (Ikeja) w/ {n}00 others", hours=n) for n in (1, 2, 3)]
    assert ranked(rows)["duplicate_of"].count() == 2


@pytest.mark.parametrize(
    ("query", "inflected"),
    [
        ("наводнение Орск", "Последствия наводнения в Орске"),
        ("زلزال مغرب", "ضحايا الزلزال في المغرب"),
        ("översvämning Gävle", "Översvämningarna i Gävle har förstört många hus och vägar"),
        ("inundación Valencia", "Las inundaciones de Valencia dejan a miles de vecinos sin luz"),
    ],
)
def test_a_query_matches_its_inflections_in_the_texts_language(query, inflected):
    rows = [link("https://a.example/1", title="Рецепт пирога"), link("https://b.example/2", title=inflected)]
    recipe, report = ranked(rows, Subject(query)).sort("url").to_dicts()
    assert report["reasons"][0] == "Matches the query"
    assert report["score"] > 10 * recipe["score"]


def test_short_links_are_not_taken_for_one_site():
    seeds = ranked([link("https://t.co/aB3dE9", HEADLINE), link("https://t.co/Zx81kq", "Lagos river flood map")])
    assert "better seed" not in str(seeds["reasons"].to_list())


@pytest.mark.parametrize(
    ("query", "match"),
    [
        ("flint water crisis", link("https://z.example/a", "#FlintWaterCrisis")),
        ("world cup", link("https://z.example/worldcup2018")),
        ("floods", link("https://z.example/a", "Flooding downtown")),
        ("наводнение", link("https://z.example/%D0%BD%D0%B0%D0%B2%D0%BE%D0%B4%D0%BD%D0%B5%D0%BD%D0%B8%D0%B5")),
        ("東京 地震", link("https://z.example/a", "東京で地震が発生")),
        ("storm surge OR quake -soup", link("https://z.example/quake")),
        ("The Who", link("https://z.example/the-who")),
    ],
)
def test_query_words_are_found_as_people_write_them(query, match):
    best = ranked([link("https://a.example/soup", "Soup of the day"), match], Subject(query)).row(0, named=True)
    assert best["url"] == match["url"]
    assert best["reasons"][0] in ("Matches the query", "Its posts match the query")


@pytest.mark.parametrize(("query", "text", "matches"), QUERY_CASES)
def test_a_query_means_what_it_means_to_a_collection(query, text, matches):
    [reasons] = ranked([link("https://z.example/", title=text)], Subject(query))["reasons"]
    assert ("Matches the query" in reasons) == matches


@pytest.mark.parametrize("method", ["topical", "norm"])
def test_what_the_query_excludes_comes_last_wherever_it_is_said(method):
    kept = [link("https://z.example/cub", "Jaguar cub born"), link("https://z.example/soup", "Soup")]
    kept.append(link("https://z.example/road", "Jaguar hit by a car", origins=["curator"]))
    unwanted = [
        link("https://a.example/cars/jaguar", "Jaguar", **FAMOUS),
        link("https://b.example/1", "Jaguar", title="Jaguar's new car", **FAMOUS),
        link("https://c.example/1", "Jaguar", page_text="The Jaguar is a fast car.", origins=["search"]),
        link("https://d.example/1", "My Jaguar is a car", **FAMOUS),
    ]
    last = ranked([*unwanted, *kept], Subject("jaguar -car"), method=method)[len(kept) :]
    assert last["url", "score", "reasons"].rows() == [
        (row["url"], 0, ["Last: has what the query excludes"]) for row in unwanted
    ]


def test_a_famous_link_with_a_phrases_words_apart_stays_below_those_with_the_phrase():
    rows = [
        link("https://york.example/a", title="York opens a new flood wall", **FAMOUS),
        link("https://one.example/b", title="Subway shut as New York floods", **MODEST),
        link("https://two.example/new-york-flooding.html", **MODEST),
    ]
    assert ranked(rows, Subject('"new york" flood'))["url"][-1] == rows[0]["url"]


def test_without_a_query_the_reference_text_decides():
    seeds = ranked(flood_links(), Subject(reference_text=ARTICLE))
    assert set(seeds["domain"][-2:]) == {"sport.example", "food.example"}


COLUMNS = {
    "text": st.sampled_from(["", "the", HEADLINE, f"{QUERY} " * 4, "🌊"]),
    "title": st.sampled_from([HEADLINE, "Soup"]),
    "page_text": st.sampled_from([ARTICLE, "404"]),
    "created_at": st.sampled_from([START, START.replace(year=1999)]),
    "likes": st.integers(-5, 10**12),
    "author_followers": st.integers(0, 10**9),
    "search_rank": st.integers(1, 50),
    "duplicate_of": st.sampled_from([f"https://site{number % 3}.example/{number}" for number in range(4)]),
    "is_first_report": st.booleans(),
}


@settings(max_examples=20)
@given(st.lists(st.fixed_dictionaries({}, optional=COLUMNS), min_size=1, max_size=7), st.sampled_from([None, "norm"]))
def test_any_columns_in_any_order_give_one_valid_ranking(rows, method):
    rows = [row | {"url": f"https://site{number % 3}.example/{number}"} for number, row in enumerate(rows)]
    seeds = ranked(rows, method=method)
    assert seeds.height == len(rows)
    assert seeds["score"].is_sorted(descending=True)
    assert not any(evidence("seeds", seeds.with_columns(collection=pl.lit("a"), date=START)).n_suspects.values())
    assert ranked(rows[::-1], method=method)["url"].to_list() == seeds["url"].to_list()


def test_the_lists_with_machine_made_labels(shared):
    folder, precisions, sites = shared / "data" / "seeds", [], []
    for case, query in pl.read_csv(folder / "queries.csv").rows():
        truth, top = pl.read_csv(folder / f"{case}.truth.csv"), rank_links(folder / f"{case}.csv", query).head(10)
        precisions.append(truth.filter(pl.col("url").is_in(top["posted_url"].implode()))["relevant"].sum() / 10)
        sites.append(top["domain"].n_unique())
        assert precisions[-1] > truth["relevant"].mean()
    assert round(mean(precisions), 3) >= 0.76
    assert mean(sites) >= 8


def test_links_that_people_judged(shared):
    """Every eighth query, for speed. benchmarks/seed_quality.py has them all."""
    folder, precisions = shared / "data" / "links", []
    relevant = pl.read_csv(folder / "truth.csv.gz").filter(relevant=1)
    lists = pl.read_parquet(folder / "links.parquet").sort("topic", maintain_order=True).partition_by("topic")
    for rows in lists[::8]:
        top = rank_links(rows.drop("topic", "query"), rows["query"][0], report=lambda _: None)["posted_url"][:10]
        precisions.append(top.is_in(relevant.filter(topic=rows["topic"][0])["url"].implode()).mean())
    assert mean(precisions) >= 0.65
