import polars as pl
import pytest

from groundswell.text.extract import links, mentions


def found(finder, text):
    return pl.select(finder(pl.lit(text))).item().to_list()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://a.example/x?y=1&amp;z=2, or www.b.example!", ["https://a.example/x?y=1&z=2", "www.b.example"]),
        ("(https://a.example/Java_(island)).", ["https://a.example/Java_(island)"]),
        (
            "[news](http://a.example/x) <http://a.example/x> 'HTTP://B.example'",
            ["http://a.example/x", "HTTP://B.example"],
        ),
        ("地震https://a.example/東京。続報 http://b.example🔥", ["https://a.example/東京", "http://b.example"]),
        ("escaped http:\\/\\/t.example\\/abc", ["http://t.example/abc"]),
        ("cut short http://t.exa… http:// awww.so cute", []),
        ("\u202ahttp://a.example/1\u202c http://a.example/2\u200bhere", ["http://a.example/1", "http://a.example/2"]),
        (
            "http://a.example/long\xadword http://a.example/می\u200cشود،",
            ["http://a.example/longword", "http://a.example/می\u200cشود"],
        ),
        ("《洪水》http://a.example/1《地图》http://a.example/2", ["http://a.example/1", "http://a.example/2"]),
        (
            "地図はhttp://a.example/1をご覧、http://b.example/を http://c.example에서",
            ["http://a.example/1", "http://b.example/", "http://c.example"],
        ),
        (
            "http://a.example/wiki/2024年地震 http://a.example/1号.pdf",
            ["http://a.example/wiki/2024年地震", "http://a.example/1号.pdf"],
        ),
        (
            "http://a.example/1http://a.example/2,http://b.example's",
            ["http://a.example/1", "http://a.example/2", "http://b.example"],
        ),
        (
            "https://a.example/web/2026/http://b.example/?u=http://c.example",
            ["https://a.example/web/2026/http://b.example/?u=http://c.example"],
        ),
        (r"[http://a.example/lo...](http://a.example/long\_\(1\))", ["http://a.example/long_(1)"]),
        ("&lt;http://a.example/1&gt; http://a.example/2🇳🇴", ["http://a.example/1", "http://a.example/2"]),
    ],
)
def test_links(text, expected):
    assert found(links, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @ann: .@bob_1, (@ann) @cy's", ["ann", "bob_1", "cy"]),
        ("@ann@social.example. @bob.bsky.social, @cy.Thanks", ["ann@social.example", "bob.bsky.social", "cy"]),
        ("ann@mail.example https://social.example/@bob meet @ noon", []),
        ("こんにちは@annさん", ["ann"]),
    ],
)
def test_mentions(text, expected):
    assert found(mentions, text) == expected
