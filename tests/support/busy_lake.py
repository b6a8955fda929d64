"""A made-up lake with every kind of post, link and crawled fact that a list of candidates is made from."""

import json
import random

from groundswell.lake.delta import StoreTable
from groundswell.stages.collections.method.areas import Area
from groundswell.text.urls.keys import url_key
from support.collecting import event, prose
from support.posts import at, post

TOPICS = ["lagos flood", "lagos flood #eko", "#eko", "new york fire", "flood", "cats"]
SITES = ["a.example", "b.example", "c.test", "d.test"]
FOOTER = "https://partner.example/offer"
LAGOS = Area.of(json.dumps({"type": "Polygon", "coordinates": [[[3, 6], [4, 6], [4, 7], [3, 7], [3, 6]]]}))
OPENINGS = {
    "all": {},
    "lagos": {"query": "lagos flood", "area": LAGOS},
    "york": {"query": '"new york" fire', "since": at(20)},
}


def fill(trial, seed, n_posts=150):
    rng = random.Random(seed)
    pages = [f"https://{rng.choice(SITES)}/page/{number}" for number in range(n_posts // 4)]
    posts = [_post(rng, number, pages) for number in range(n_posts)]
    trial.add(posts)
    tried = [{"link": page, "link_key": url_key(page), "n_tries": 1, "tried_at": at(1)} for page in pages[::2]]
    read = [{"url": rng.choice([row["link"]] * 3 + pages[:1]), "state": "alive"} | row for row in tried]
    read = [row | {"title": _title(row["url"]), "page_text": prose(len(row["url"]) % 2, 50)} for row in read]
    fetched = {"fetched_at": at(1), "checked_at": at(1), "status": 200}
    found = {"found_in": "Floods", "is_candidate": True}
    tables = {
        "resolutions": read,
        "pages": [
            fetched | {"url": page, "final_url": page, "title": _title(page), "links": rng.sample(pages, 2)}
            for page in pages[::2]
        ],
        "sites": [{"front_page": own, "domain": own, "accounts": ["u1", "u2"], "tried_at": at(1)} for own in SITES[:2]],
        "found_links": [
            found
            | {"collection": name, "origin": origin, "posted_url": page, "rank": rng.randint(1, 2)}
            | {"found_at": at(rng.uniform(0, 72))}
            for name, origin in (("lagos", "wikipedia"), ("lagos", "search"), ("york", "curator"))
            for page in rng.sample(pages, 12)
        ],
        "tracked": [
            {"collection": "lagos", "source": "twitter", "author": "u3", "rank": 1, "since": at(0), "posts_from": at(0)}
        ],
    }
    for name, rows in tables.items():
        StoreTable(trial.lake, name).upsert(rows)
    own = [row["id"] for row in posts if "cats" in row["text"] and row["via"] == "stream"]
    return trial.publish_events(event("e1", "cats", last_seen=70, latitude=6.0, longitude=3.0), posts={"e1": own})


def _title(url):
    return random.Random(url).choice(TOPICS)


def _post(rng, number, pages):
    topic, time = rng.choice(TOPICS), rng.uniform(0, 72)
    words = " ".join(rng.sample(prose(topic[-3:], 12).split(), 3))
    links = rng.sample([*pages, *(f"https://x.com/u/status/{rng.randrange(99)}" for _ in pages[::4])], rng.randrange(3))
    fields = {"source": "twitter", "text": f"{topic} {words}", "links": links, "author": f"u{rng.randrange(8)}"}
    fields |= {"author_followers": rng.choice([None, 5, 9]), "language": rng.choice([None, None, "en", "en", "sv"])}
    if number % 4 == 0:
        fields |= {"source": "feed", "title": topic, "url": f"https://{rng.choice(SITES[:2])}/news/{number}"}
        fields |= {"text": prose(rng.randrange(9), 50), "links": [*links, FOOTER]}
    elif number % 3 == 0:
        fields |= {"reply_to": str(rng.randrange(number)), "latitude": rng.uniform(5, 8), "longitude": 3.5}
    elif time > 60 and number % 5 == 0:
        fields |= {"via": "search"}
    return post(number, time, **fields)
