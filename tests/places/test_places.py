import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundswell.text.places import distance_km, geocode, places_named

KNOWN = {
    "Houston, TX": "Houston, Texas",
    "houston texas 🤠": "Houston, Texas",
    "Lagos, Nigeria": "Lagos, Nigeria",
    "Lagos, Portugal": "Lagos, Portugal",
    "NYC": "New York City, New York",
    "Brooklyn, NYC": "Brooklyn, New York",
    "Long Island, New York": "New York, United States",
    "Springfield, MA 01103": "Springfield, Massachusetts",
    "Washington, D.C.": "Washington, District of Columbia",
    "Paris": "Paris, France",
    "Paris, TN": "Tennessee, United States",
    "Bucks County, PA": "Pennsylvania, United States",
    "Indianapolis, IN": "Indianapolis, Indiana",
    "München": "Munich, Germany",
    "Москва": "Moscow, Russia",
    "Saint Louis MO": "St. Louis, Missouri",
    "Greater Manchester, UK": "Manchester, England",
    "LA": "Los Angeles, California",
    "Kenya": "Kenya",
}
UNKNOWN = ["Springfield", "your mom's house", "Earth", "Paris | London", "Paris, Spain", "NYC / Texas", "Georgia"]
UNKNOWN += ["Paradise", "Mars", "hello, me", "OK", "in", "", "0.0, 0.0", "95.1, 10.2", "v1.5 2.0beta", "x" * 500, None]


def test_locations_that_name_one_place():
    assert dict(zip(KNOWN, geocode(pl.Series(list(KNOWN)))["name"], strict=True)) == KNOWN


def test_ambiguous_and_joke_locations_are_unknown():
    found = geocode(pl.Series(UNKNOWN))
    assert [(text, row) for text, row in zip(UNKNOWN, found.rows(), strict=True) if any(row)] == []


def test_coordinates_are_taken_as_given():
    found = geocode(pl.Series(["ÜT: 40.71,-74.01", "33.87° S, 151.21° E", "Houston, TX", "ÜT: 40.71,-74.01"]))
    points = found.select(pl.col("latitude", "longitude").round(2)).rows()
    assert points == [(40.71, -74.01), (-33.87, 151.21), (29.76, -95.36), (40.71, -74.01)]


@given(st.lists(st.none() | st.text(max_size=20) | st.text(" ,|.-TXNYCinLA19", max_size=12), max_size=8))
def test_any_text_gives_one_row_that_is_whole_or_null(texts):
    found = geocode(pl.Series(texts, dtype=pl.String))
    assert found.height == len(texts)
    assert all(len({value is None for value in row}) == 1 for row in found.rows())
    assert all(places_named([[text]])[0] is None or text.strip() for text in texts if text is not None)


# What the texts are about, and the texts, with a bar between them.
AGREED = [
    ("Boston, Massachusetts", "Blast at the Boston Marathon|#boston is in shock|London sends love"),
    ("Waco, Texas", "Fire near Waco, Texas|Texas plant on fire in Waco|Pray for Texas"),
    ("Guinea-Bissau", "Soldiers seize power in Guinea-Bissau|Guinea-Bissau's president arrested"),
    ("West Virginia, United States", "Floods in West Virginia|West Virginia counts its losses"),
    ("Georgia, United States", "Storm in Georgia|Power fails in Georgia|Schools close in Georgia|Atlanta waits again"),
    ("New York, United States", "Coach overturns in New York|Highway closed in New York"),
    ("Baton Rouge, Louisiana", "Baton Rouge mourns three officers|Baton Rouge police speak|Vigil for Baton Rouge"),
    (
        "Tucson, Arizona",
        "Gunman Carlos Santiago fired shots in Tucson|Police name Carlos Santiago|Santiago held in Tucson",
    ),
    ("Ystad, Sweden", "Tåg har spårat ur i Ystad|Stopp utanför Ystad"),
    ("Brazil", "Jordskred i Brasilien|Många saknas i Brasilien"),
    ("Moscow, Russia", "Москва горит|Москва в дыму|Москва ждёт дождя"),
    ("Orsk, Russia", "Последствия наводнения в Орске|Жители Орска спасаются|Вода в Орске поднимается"),
    ("Warsaw, Poland", "Wielki pożar hali w Warszawie|Dym nad Warszawą widać z daleka|Strażacy w Warszawie walczą"),
    ("Tampere, Finland", "Suuri tulipalo Tampereella|Tampereen keskusta on suljettu|Savua näkyy koko Tampereella"),
    ("Istanbul, Turkey", "İstanbul'da şiddetli deprem oldu|İstanbul'un her yerinde hissedildi|İstanbul'dan haberler"),
    ("Athens, Greece", "Φωτιά κοντά στο κέντρο της Αθήνας|Καπνός στην Αθήνα|Οι δρόμοι της Αθήνας έκλεισαν"),
    ("Morocco", "زلزال قوي بالمغرب|ضحايا الزلزال في المغرب"),
    (None, "Frances wins the award|Frances thanks her parents|Frances speaks to the press"),
    (None, "Sandy is coming|Nice work|The White House said|a turkey sandwich"),
    (None, "Hello from Lagos" + "|no place here" * 9),
    (None, "Shooting at a base in Georgia|Soldiers wounded in Georgia"),
    (None, "Dallas Cowboys trade their captain|Dallas Cowboys loses again|Another Dallas Cowboys defeat"),
    (None, "Storm grows - The Times of India|Storm turns north - The Times of India|Storm ends - The Times of India"),
    (None, "Bank of England raises rates|Bank of England warns again|Markets doubt the Bank of England"),
    (None, "Critics shout at Obama" + "|Obama gives a speech" * 5),
    (None, "Talks open in Cairo|Talks open in Doha|Envoys meet in Cairo|Envoys meet in Doha"),
]


@pytest.mark.parametrize(("name", "texts"), AGREED)
def test_the_place_that_texts_agree_on(name, texts):
    [place] = places_named([texts.split("|")])
    assert (place and place.name) == name


def test_distances():
    points = pl.DataFrame({"north": [48.8566, -51.5074, 51.5074, None], "east": [2.3522, 179.8722, -0.1278, None]})
    from_london = points.select(distance_km(pl.col("north"), pl.col("east"), 51.5074, -0.1278)).to_series()
    assert from_london.to_list() == [pytest.approx(343.6, abs=0.5), pytest.approx(math.pi * 6371.0088), 0, None]
