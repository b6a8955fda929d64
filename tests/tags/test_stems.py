import random

import polars as pl
import pytest
import Stemmer

from groundswell.stages.collections.method.membership import say_query
from groundswell.stages.collections.method.terms import Terms
from groundswell.text.queries.literals import found_in
from groundswell.text.queries.query import Query
from groundswell.text.tags import languages
from groundswell.text.tags.languages import sure_languages, text_languages, uses_of
from groundswell.text.tags.stems import STEMMERS, stems_of
from groundswell.text.tags.words import split_words

# A language, a query's word, and a sentence that inflects it.
INFLECTED = [
    ("en", "evacuation", "Thousands were evacuated from the valley"),
    ("ru", "пожар", "Причину пожара на складе ещё выясняют"),
    ("ar", "حريق", "السيطرة على الدخان والحريق في السوق"),
    ("el", "σεισμός", "Οι ζημιές του σεισμού είναι μεγάλες"),
    ("sv", "översvämning", "Vägen är avstängd efter översvämningarna"),
    ("no", "flom", "Mange veier er fortsatt stengt etter flommen"),
    ("fi", "tulva", "Tie on suljettu tulvan vuoksi koko viikonlopun"),
    ("de", "Überschwemmung", "Die Straße bleibt nach den Überschwemmungen gesperrt"),
    ("es", "inundación", "Las inundaciones dejan a cientos de familias sin casa"),
    ("it", "alluvione", "Le strade restano chiuse dopo le alluvioni"),
    ("pl", "wybuch", "Przyczyny wybuchu w kopalni nie są jeszcze znane"),
    ("tr", "yangın", "Ormandaki yangında çok sayıda ev zarar gördü"),
    ("hu", "árvíz", "Az árvízben több száz ház megrongálódott"),
]
LANGUAGES, WORDS, SENTENCES = map(list, zip(*INFLECTED, strict=True))


def languages_of(texts, declared=None):
    words = split_words(pl.Series(texts, dtype=pl.String))
    uses = uses_of(words.offsets, words.codes, words.forms.height)
    return text_languages(uses, words.forms["tag"], declared and pl.Series(declared, dtype=pl.String)).to_list()


def test_a_word_finds_its_inflections_and_nothing_else_where_no_language_is_declared():
    found = found_in(pl.Series(SENTENCES), [word.casefold().replace("ı", "i") for word in WORDS])
    assert [flags.nonzero()[0].tolist() for flags in found.values()] == [[row] for row in range(len(WORDS))]


def test_a_collection_takes_the_inflected_posts_of_its_query():
    texts = ["Översvämningarna stänger vägen, Gotland drabbas", "Gotlands översvämning är över", "Sol över Gotland"]
    posts = pl.DataFrame({"title": "", "text": texts})
    assert say_query(posts, Query.of("översvämning på Gotland")).tolist() == [True, True, False]


def test_a_declared_language_is_believed_and_an_unknown_one_is_guessed():
    assert languages_of([SENTENCES[4]] * 5, ["pt-BR", "NB", "und", None, ""]) == ["pt", "no", "sv", "sv", "sv"]
    assert languages_of(["", "2024 !!", "地震", "Flood"]) == ["en"] * 4
    assert languages_of([]) == []


def test_a_word_has_a_form_for_each_declared_language_however_many_there_are(monkeypatch):
    for most in (languages.MOST_PAIRS, 0):
        monkeypatch.setattr(languages, "MOST_PAIRS", most)
        split = languages.by_language(split_words(pl.Series(["a b", "b", "b a"])), pl.Series(["xx", "de", "xx"]))
        assert split.forms.height == 3
        assert ["".join(row) for row in split.forms[split.codes]["tag", "language"].rows()] == [
            *("axx", "bxx", "bde", "bxx", "axx")
        ]


def test_a_sure_guess_is_right_or_null():
    guesses = sure_languages(pl.Series([*SENTENCES, "能登で大きな地震", "四川发生地震", "2024", None])).to_list()
    assert guesses[-4:] == ["ja", "zh", None, None]
    assert all(guess in (language, None) for guess, language in zip(guesses, LANGUAGES, strict=False))
    assert guesses.count(None) <= 5


def test_a_guess_depends_on_the_text_alone():
    rng, words = random.Random(0), " ".join(SENTENCES).split()
    texts = [" ".join(rng.sample(words, rng.randint(0, 6))) for _ in range(20)]
    assert languages_of(texts) == [languages_of([text])[0] for text in texts]


@pytest.mark.parametrize("declared", [["en", "es", "fi", "tr"], [None] * 4])
def test_a_name_is_one_term_in_every_language(declared):
    texts = ["Sandy reaches Boston", "El huracán Sandy llega a Boston", "Sandy Bostonissa", "Sandy kasırgası Boston"]
    posts = pl.DataFrame({"text": texts, "language": pl.Series(declared, dtype=pl.String)})
    terms = Terms.of(posts.with_columns(title=pl.lit(""), tags=pl.lit(None, pl.List(pl.String))), [])
    assert terms.saying("sandy").sum() == 1
    assert terms.having(terms.saying("sandy")).tolist() == [0, 1, 2, 3]


def test_a_word_in_another_script_or_an_unknown_language_gets_its_scripts_stemmer():
    words = pl.Series(["floods", "пожара", "floods", "地震", "2012", "cafés"])
    stems = stems_of(words, pl.Series(["ru", "en", "tl", "sv", "fi", None]))
    assert stems.to_list() == ["flood", "пожар", "flood", "地震", "2012", "cafe"]


def test_every_snowball_stemmer_is_used():
    used = set(" ".join(STEMMERS.values()).split()) - {"none"}
    assert all(map(Stemmer.Stemmer, used))
    assert len(used) >= len(set(Stemmer.algorithms()) - {"dutch_porter"})
