from datetime import timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.config import load_settings
from groundswell.config.seeds import PROXIES
from groundswell.errors import SettingsError
from groundswell.stages.seeds.method import Subject
from groundswell.stages.seeds.method.norm import collection_score, norm
from groundswell.stages.seeds.standalone import rank_links
from support.seeds import ARTICLE, QUERY, START, ranked


def numbered(**columns):
    size = len(next(iter(columns.values())))
    return {"url": [f"https://site{number}.example/" for number in range(size)]} | columns


def proxy(name, subject=Subject(QUERY), **columns):  # noqa: B008
    return ranked(numbered(**columns), subject).sort("url")[f"qp_{name}"].to_list()


def test_popularity_gives_the_published_values():
    published = pytest.approx([1, 0.0211, 0.0009, 0], abs=5e-5)
    differences = [5_398_137, 117_523, 8_497, 3_723]
    assert proxy("author_popularity", author_popularity=differences) == published
    followers = [each + 40 for each in differences]
    assert proxy("domain_popularity", domain_followers=followers, domain_following=[40] * 4) == published


@pytest.mark.parametrize("start", [None, START])
@pytest.mark.parametrize(("year", "own"), [(1970, None), (2023, 0), (2026, 0), (2099, None)])
def test_a_stray_date_does_not_flatten_earliness(start, year, own):
    times = [*(START + timedelta(hours=hours) for hours in (0, 1, 4)), START.replace(year=year, month=1)]
    assert proxy("earliness", Subject(QUERY, start), created_at=times) == [1, 0.75, 0, own]


def test_a_stray_date_is_not_when_a_link_was_first_posted():
    times = [START.replace(year=2020), START, START + timedelta(hours=1), START + timedelta(hours=2)]
    links = pl.DataFrame({"url": [f"https://{site}.example/" for site in "aabc"], "created_at": times})
    assert rank_links(links, QUERY).sort("url")["created_at"].to_list() == times[1:]


def test_reputation_gives_the_published_values():
    broad = proxy("reputation_broad", n_citing_articles=[42, 0], n_wikipedia_articles=[57, 0])
    assert broad == [pytest.approx(0.74, abs=0.005), None]
    narrow = proxy("reputation_narrow", n_domain_references=[226], n_references=[550])
    assert narrow == pytest.approx([0.41], abs=0.005)


def test_the_norm_gives_the_published_value():
    counts = numbered(replies=[0, 26, 100], shares=[0, 67, 100], likes=[0, 59, 100])
    seeds = ranked(counts, profile="popular")
    assert seeds["score"].to_list() == pytest.approx([1, 0.54, 0], abs=0.005)
    assert seeds["reasons"][1].to_list() == ["Much shared", "Much liked"]
    whole = collection_score(seeds, dict.fromkeys(["replies", "shares", "likes"], 1))
    assert whole == pytest.approx(((3 + 0.26**2 + 0.67**2 + 0.59**2) / 9) ** 0.5)


def test_counts_are_scaled_and_unknown_stays_unknown():
    assert proxy("likes", likes=[-10, None, 0, 30]) == [0, None, 0.25, 1]
    assert proxy("shares", shares=[7, 7]) == [0, 0]
    assert proxy("retrievability", search_rank=[1, 4, None]) == [1, 0.25, None]
    assert proxy("expertise", n_domain_matches=[3], n_domain_pages=[12]) == [0.25]


def test_scarcity_counts_a_domain_with_its_subdomains():
    urls = ["https://a.news.co.uk/1", "https://b.news.co.uk/2", "https://c.news.co.uk/3", "https://other.co.uk/"]
    assert proxy("scarcity", url=urls) == [0.25, 0.25, 0.25, 0.75]


def test_nearness_is_unknown_for_jokes_and_without_an_epicentre():
    places = ["Flint, MI", "Houston, TX", "Sydney, Australia", "in your heart", None]
    near_flint = Subject(QUERY, epicentre=(43.01, -83.69))
    home, houston, *rest = proxy("author_nearness", near_flint, author_location=places)
    assert (home, rest) == (1, [0, None, None])
    assert houston == pytest.approx(1 - 1_810 / 15_100, abs=0.01)
    assert proxy("domain_nearness", domain_location=places) == [None] * 5


def test_earliness_prefers_the_page_date_and_counts_both_ways():
    posted = [START + timedelta(hours=hours) for hours in (0, 5, 9)]
    published = [None, None, START - timedelta(hours=10)]
    assert proxy("earliness", Subject(QUERY, START), created_at=posted, published_at=published) == [1, 0.5, 0]


def test_relevance_reads_the_post_only_when_the_page_has_too_little():
    subject = Subject(QUERY, reference_text=ARTICLE)
    pages = [ARTICLE, "Accept cookies", "goal " * 60, None]
    page, short, other, neither = proxy("relevance", subject, page_text=pages, text=["soup", ARTICLE, ARTICLE, "soup"])
    assert min(page, short) > 0.95
    assert other == neither == 0


def test_null_counts_as_zero_also_when_flipped():
    seeds = ranked(numbered(likes=[0, 10, None]), proxies=["likes"], flip=["likes"]).sort("url")
    assert seeds["score"].to_list() == [1, 0, 0]
    assert seeds["reasons"][0].to_list() == ["Little liked"]


def test_weights_multiply_values_and_zero_switches_a_proxy_off():
    counts = numbered(likes=[10, 0], shares=[0, 10])
    weighted = ranked(counts, proxies=["likes", "shares"], weights={"shares": 3}).sort("url")
    assert weighted["score"].to_list() == pytest.approx([0.1**0.5, 0.9**0.5])
    assert ranked(counts, proxies=["likes", "shares"], weights={"shares": 0})["score"].to_list() == [1, 0]


@given(st.lists(st.none() | st.floats(0, 1), min_size=14, max_size=14), st.sets(st.sampled_from(PROXIES)))
def test_the_norm_is_the_root_mean_square(values, flipped):
    row = dict(zip(PROXIES, values, strict=True))
    matrix = pl.DataFrame({f"qp_{name}": [value] for name, value in row.items()}).cast(pl.Float64)
    counted = [0 if value is None else 1 - value if name in flipped else value for name, value in row.items()]
    score = matrix.select(norm(dict.fromkeys(PROXIES, 1), flipped)).item()
    assert score == pytest.approx((sum(value**2 for value in counted) / 14) ** 0.5)


def test_the_obscure_profile_prefers_what_few_follow():
    seeds = ranked(numbered(author_followers=[9_000, 10], domain_followers=[90_000, 50]), profile="obscure")
    assert seeds["url"][0] == "https://site1.example/"


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"seeds.proxies": "likes,fame"}, "fame"),
        ({"seeds.method": "topical", "seeds.profile": "local"}, "need seeds.method=norm"),
        ({"seeds.proxies": "likes", "seeds.flip": "shares"}, "shares is flipped or weighted, but not used"),
        ({"seeds.proxies": "likes", "seeds.weights.likes": 0}, "above 0"),
    ],
)
def test_settings_that_would_be_ignored_are_refused(overrides, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(overrides=overrides)
