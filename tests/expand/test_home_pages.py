import pytest

from groundswell.stages.collections.links.verdicts import is_home


@pytest.mark.parametrize("path", ["", "home", "en", "nb/", "us", "pt-BR", "en_gb", "ch-de"])
def test_an_edition_of_a_site_is_its_home_page(path):
    assert is_home(f"https://a.example/{path}")


@pytest.mark.parametrize("path", ["ny", "ai", "tv", "no-go", "go-to", "en/flood"])
def test_other_short_paths_are_pages(path):
    assert not is_home(f"https://a.example/{path}")
