import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundswell.app.cli.main import main
from groundswell.errors import InputError
from groundswell.ingest.entities import dumps
from groundswell.ingest.entities.articles import read_titles
from groundswell.ingest.entities.dumps import read_dump
from support.wiki import PAGE, sql_dump, wiki, write

AWKWARD = st.lists(st.sampled_from(["'", "\\", "),(", ",", "NULL", '"', "é", "東", ";", "a", "')", "_"]), min_size=1)


def rows_of(path):
    return pl.concat(block for _, block in read_dump(path))


def leads_to(paths):
    titles = read_titles(paths)
    return dict(zip(titles["title"], titles["title"].gather(titles["article"]), strict=True))


@settings(max_examples=40)
@given(st.lists(AWKWARD.map("".join), min_size=1, max_size=8), st.permutations(PAGE), st.sampled_from([",", ",\n"]))
def test_any_title_survives_in_any_column_order(tmp_path_factory, titles, columns, between):
    pages = [
        {"page_id": id, "page_namespace": namespace, "page_title": title, "page_is_redirect": 0, "page_lang": title}
        for id, title in enumerate(titles)
        for namespace in (0, 14)
    ]
    path = write(tmp_path_factory.mktemp("dump") / "p.sql", sql_dump("page", columns, pages, between, 3))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dumps, "BLOCK_CHARACTERS", 70)
        assert rows_of(path).select("id", "title").rows() == list(enumerate(titles))


@pytest.mark.parametrize(
    "text",
    [
        'page_title\nNew_York\n"Heroes"\n',
        '\ufeffpage_title\r\nNew_York\r\n\r\n"Heroes"',
        'page_namespace\tpage_title\n0\tNew_York\n1\tNew_York\n10\tStub\n0\t"Heroes"\n',
        'New York\n"Heroes"\n',
    ],
)
def test_title_lists(tmp_path, text):
    assert set(leads_to([write(tmp_path / "titles.gz", [text])])) == {"New York", '"Heroes"'}


def test_redirects_lead_to_their_article_or_nowhere(tmp_path):
    redirects = [
        ("NYC", "New York City"),
        ("Gotham", "NYC"),
        ("Lost", "No such page"),
        ("Via lost", "Lost"),
        ("Ping", "Pong"),
        ("Pong", "Ping"),
        ("Abroad", "New York City", {"rd_interwiki": "fr"}),
        ("Help", "New York City", {"rd_namespace": 4}),
        ("Harlem", "New York City", {"rd_fragment": "Boroughs"}),
        ("Big Apple", "New York City", {"rd_fragment": None, "rd_interwiki": None}),
    ]
    found = leads_to(wiki(tmp_path, ["New York City"], redirects))
    folded = dict.fromkeys(["New York City", "NYC", "Gotham", "Big Apple"], "New York City")
    assert {title: article for title, article in found.items() if article} == folded | {"Harlem": "Harlem"}


def test_unusable_files_are_named_with_the_cause(tmp_path):
    page, redirect = wiki(tmp_path, [f"Place {number}" for number in range(2_000)], [("Here", "Place 1")])
    whole = "".join(sql_dump("page", PAGE, [dict.fromkeys(PAGE, 0)] * 3, ",\n"))
    (tmp_path / "cut.sql.gz").write_bytes(page.read_bytes()[:-200])
    causes = {
        redirect: "Add page.sql.gz",
        tmp_path / "absent.gz": "no file",
        tmp_path / "cut.sql.gz": "cut.sql.gz.*ended before",
        write(tmp_path / "row.sql", [whole[: whole.rindex("0,0")]]): "cut short",
        write(tmp_path / "statement.sql", [whole[: whole.rindex("(")]]): "middle of a statement",
        write(tmp_path / "bare.sql", [whole[whole.index("INSERT") :]]): "no CREATE TABLE",
        write(tmp_path / "other.sql", sql_dump("category", ["a", "b", "c"], [])): "table 'category'",
        write(tmp_path / "articles.xml", ["<mediawiki>\n"]): "neither a list",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_titles([path])


def test_the_command_replaces_only_an_index(tmp_path, capsys):
    page, redirect = map(str, wiki(tmp_path, ["New York City"], [("NYC", "New York City")]))
    index = tmp_path / "wiki.index"
    assert main(["entities", page, redirect, "--output", str(index)]) == 0
    assert "2 titles, 1 of them folded" in capsys.readouterr().err
    built = index.read_bytes()
    assert main(["entities", redirect, page, "--output", str(index)]) == 0
    assert main(["entities", str(write(tmp_path / "empty", ["page_title\n"])), "--output", str(index)]) == 1
    assert index.read_bytes() == built
    assert main(["entities", page, "--output", redirect]) == 1
    assert "not an entity index" in capsys.readouterr().err
