import csv
import gzip
import io
import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from groundswell.app.cli.main import main
from groundswell.config.seeds import PROXIES
from groundswell.stages.seeds.method.study import STUDIED, choices, study
from groundswell.stages.seeds.standalone import rank_links
from support.seeds import ORIGINAL, OTHERS, QUERY, flood_links, ranked

CLEAN = """url,created_at,text,likes,reputation_broad
https://herald.example/lagos-river-flood,2024-05-13T10:00:00Z,Lagos river flood: café shut,1200,0.5
https://food.example/soup,2024-05-14T10:00:00Z,Soup,3,0.25
"""
SAVED = """Links for the flood;;;;
;;;;
Link;Date;Tweet;Like count;Reputation Broad\r
https://herald.example/lagos-river-flood;13.05.2024 10:00;Lagos river flood: café shut;1.200;0,5\r
;;;;\r
 https://food.example/soup ;14.05.2024 10:00;Soup;3;25%\r
"""
URLS = [ORIGINAL, "https://maps.example/@6.5,3.4", *OTHERS]


@pytest.fixture
def rank(capsys):
    def run(content, *options, name="links.csv"):
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["rank", name, "--query", QUERY, "--format", "jsonl", *options])
        out, err = capsys.readouterr()
        return status, out if "csv" in options else [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.mark.parametrize(
    ("query", "path", "title"),
    [
        ("inundación Cádiz", "inundacion-en-cadiz", ""),
        ("seisme nepal", "1", "Séisme au Népal"),
        ("Köln", "koeln", ""),
        ("Köln", "koln", ""),
        ("koeln", "1", "Köln"),
        ("Tromsø Łódź Straße", "tromso-lodz-strasse", ""),
    ],
)
def test_accents_make_no_difference(rank, query, path, title):
    _, rows, _ = rank(f"url,title\nhttps://a.example/{path},{title}\nhttps://b.example/2,Football\n", "--query", query)
    assert ["little or none of the query" in str(row["reasons"]) for row in rows] == [False, True]


def test_it_prints_every_proxy_and_makes_no_lake(rank):
    status, rows, err = rank(CLEAN)
    assert (status, err) == (0, "")
    assert {"url", "posted_url", "rank", "score", "reasons", *(f"qp_{name}" for name in PROXIES)} <= rows[0].keys()
    assert [(row["rank"], row["qp_likes"], row["qp_shares"]) for row in rows] == [(1, 1, None), (2, 0, None)]
    assert [path.name for path in Path().iterdir()] == ["links.csv"]


def test_a_file_as_people_save_it_gives_the_clean_files_result(rank):
    clean, table, parquet = rank(CLEAN), pl.read_csv(CLEAN.encode(), try_parse_dates=True), io.BytesIO()
    table.write_parquet(parquet)
    assert rank(SAVED.encode("utf-8-sig")) == clean
    assert rank(SAVED.replace(";", "\t").encode("utf-16")) == clean
    assert rank(SAVED.encode("cp1252"), "--set", "ingest.encoding=cp1252") == clean
    assert rank(gzip.compress(table.write_ndjson().encode()), name="links.jsonl.gz") == clean
    assert rank(table.write_json(), name="links.json") == clean
    assert rank(parquet.getvalue(), name="links.parquet") == clean
    assert rank(CLEAN.replace("url,", "Where,"), "--map", "url=Where") == clean


@pytest.mark.parametrize(
    "content",
    ["\n".join(URLS), "URL\r\n" + "\r\n\r\n".join(URLS), "# flood\n" + "  a note\n".join(URLS), json.dumps(URLS)],
)
def test_a_bare_list_is_enough(rank, content):
    status, rows, err = rank(content, name="links.txt")
    assert (status, err) == (0, "")
    assert sorted(row["posted_url"] for row in rows) == sorted(URLS)
    assert all("flood" in row["url"] for row in rows[:3])


def test_unusable_links_and_values_are_reported_and_the_rest_is_ranked(rank):
    status, rows, err = rank(f"url,likes\nnot a link,1\n,2\nftp://me:secret@a.example/,3\n{ORIGINAL},many\n")
    assert (status, [row["url"] for row in rows]) == (0, [ORIGINAL])
    assert "line 2: skipped, not a web address: 'not a link'" in err
    assert "line 3: skipped, no link" in err
    assert "1 unusable value of likes" in err
    assert "secret" not in err


@pytest.mark.parametrize("content", ["", "url\n", "url,likes\n"])
def test_an_empty_list_is_no_error(rank, content):
    assert rank(content) == (0, [], "")


def test_spellings_of_a_page_are_one_seed_whose_counts_add_up(rank):
    story = "https://news.example/story.php?id="
    rows = rank(f"url,likes\n{story}7&utm_source=x,4\n{story}7,6\n{story}7,6\n{story}8,20\n{story}9,0\n")[1]
    assert {row["url"]: row["qp_likes"] for row in rows} == {f"{story}7": 0.5, f"{story}8": 1, f"{story}9": 0}


def test_the_posted_link_and_its_escapes_are_kept(rank):
    (row,) = rank("https://News.example/s?q=a%252Fb&fbclid=1#top")[1]
    assert row["posted_url"] == "https://News.example/s?q=a%252Fb&fbclid=1#top"
    assert row["url"] == "https://news.example/s?q=a%252Fb"


def test_only_rows_marked_as_rejected_are_left_out(rank):
    _, rows, err = rank("url,rejected\nhttps://a.example/,no\nhttps://b.example/,\nhttps://c.example/,soft 404\n")
    assert [row["domain"] for row in rows] == ["a.example", "b.example"]
    assert "line 4: skipped, marked as rejected" in err


def test_its_own_output_can_be_ranked_again_and_formulas_stay_text(rank):
    matrix = rank("url,title,likes\nhttps://a.example/,=1+1,1\nhttps://b.example/,Flood,9\n", "--format", "csv")[1]
    assert "'=1+1" in [row["title"] for row in csv.DictReader(io.StringIO(matrix))]
    _, rows, err = rank(matrix, "--set", "seeds.proxies=likes", "--set", "seeds.flip=likes")
    assert ([(row["domain"], row["score"]) for row in rows], err) == ([("a.example", 1), ("b.example", 0)], "")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("https://a.example/,1\nhttps://b.example/,2\n", [], "no column called url"),
        ("page,likes\nhttps://a.example/,1\n", [], "no column called url"),
        ('{"page": "https://a.example/"}\n', [], "no column called url"),
        ("url,date\nhttps://a.example/,01/02/2024\n", [], "1 February 2024 or 2 January 2024"),
        (b"PK\x03\x04", [], "Cannot read"),
        (SAVED.encode("cp1252"), [], "is not utf-8 text"),
        (CLEAN, ["--map", "likes=hearts"], "no column 'hearts'"),
        (CLEAN, ["--query", " ? "], "no word to look for"),
        (CLEAN, ["--near", "nowhere much"], "does not name one place"),
        (CLEAN, ["--set", "seeds.profile=local"], "Nearness needs --near"),
    ],
)
def test_what_cannot_be_ranked_gets_its_cause(rank, content, options, message):
    status, rows, err = rank(content, *options)
    assert (status, rows) == (1, [])
    assert message in err


def test_the_local_profile_uses_the_place_given(rank):
    content = "url,location\nhttps://a.example/,London\nhttps://b.example/,Ibadan\n"
    rows = rank(content, "--set", "seeds.profile=local", "--near", "Lagos, Nigeria")[1]
    assert (rows[0]["domain"], rows[0]["reasons"]) == ("b.example", ["Posted from nearer the event than most"])


def test_python_callers_may_pass_urls_or_any_table():
    table = pl.DataFrame(flood_links())
    expected = rank_links(table, QUERY)
    assert rank_links(pd.DataFrame(flood_links()), QUERY).equals(expected)
    assert rank_links(table.to_arrow(), QUERY).equals(expected)
    assert rank_links(iter(table["url"]), QUERY)["url"][-1] in list(OTHERS)[2:]


def test_the_study_has_2048_choices_of_12_proxies():
    assert len({tuple(choice.items()) for choice in choices(STUDIED)}) == 2_048


def test_a_choice_in_the_study_takes_the_seeds_that_norm_takes():
    rows = [row | {"likes": place % 3, "shares": place} for place, row in enumerate(flood_links())]
    top = ranked(rows, proxies=["likes", "shares"], flip=["shares"])["url"][:2]
    assert study(ranked(rows), top, top=2).filter(proxies="1-shares, likes")["overlap"].item() == 1


def test_the_study_measures_overlap_novelty_diversity_and_precision(rank):
    Path("ours.txt").write_text("https://www.a.example/other\nhttps://z.example/\n")
    content = "url,likes,relevant\na.example/1,9,1\na.example/2,8,1\nb.example/,7,0\nc.example/,6,1\nd.example/,0,0\n"
    rows = {row["proxies"]: row for row in rank(content, "--study", "ours.txt", "--top", "4")[1]}
    assert len(rows) == 1 + 26
    measured = [rows["likes"][name] for name in ("overlap", "novelty", "diversity", "precision")]
    assert measured == pytest.approx([1 / 2, 2 / 3, 3 / 4, 3 / 4])


@pytest.mark.parametrize("between", [", ", ",", " ", ";", " | ", "\n", " and "])
def test_links_that_share_a_cell_are_split(rank, between):
    pair = ["https://b.example/1", "https://web.archive.org/web/2020/https://b.example/2"]
    whole = ["https://c.example/a,b", "https://d.example/?of=https://e.example/1,https://e.example/2"]
    cells = [between.join(pair), *whole, "https://f.example/a b.pdf"]
    status, rows, err = rank("url,likes\n" + "".join(f'"{cell}",1\n' for cell in cells))
    assert (status, err) == (0, "")
    assert {row["url"] for row in rows} == {*pair, *whole, "https://f.example/a%20b.pdf"}


def test_links_are_found_among_notes_markdown_and_bookmarks(tmp_path):
    links = [f"https://{name}.example/flood" for name in "abcd"] + ["https://e.example/F_(2)", "https://f.example/?a&b"]
    lines = ["- {}", "2. The map is at {}.", "{} {}", "[Flood]({})"]
    bookmark = '<DT><A HREF="https://f.example/?a&amp;b" ADD_DATE="1">Flood</A>'
    (tmp_path / "notes.txt").write_text("\n".join([*lines, bookmark]).format(*links))
    assert sorted(rank_links(tmp_path / "notes.txt", "flood")["url"]) == links
