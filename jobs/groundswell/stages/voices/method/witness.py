"""The default: how many more reports an author is likely to post, times the signs that those will matter."""

import numpy as np

from groundswell.compiling import compiled
from groundswell.stages.voices.method.crowd import Columns, Crowd, Floats
from groundswell.stages.voices.method.numbering import Numbers
from groundswell.stages.voices.method.posts import N_SIGNS

# The one fitted constant: how many times higher an author scores with a sign at 1 than at 0. All signs share it.
LIFT = 8
SIGNS = ["specificity", "persistence", "relayed", "audience"]
# Profiles and epicentres are rough, so being local only decides between authors who are otherwise close.
LIFT_OF_PLACE = 1.5
FEWEST_FOLLOWERS, MOST_FOLLOWERS = 100, 1_000_000
MOST_RELAYS = 20


def witness(crowd: Crowd) -> Columns:
    values = parts(crowd)
    return values | {"score": score(values)}


def score(values: Columns, lift: float = LIFT) -> Floats:
    """In [0, 1]. An unknown sign counts as the crowd's mean."""

    def lack(name: str) -> Floats:
        is_known = ~np.isnan(sign := values[name])
        return np.where(is_known, sign, sign[is_known].mean() if is_known.any() else 1) - 1

    scores: Floats = values["contribution"] * lift ** sum(map(lack, SIGNS)) * LIFT_OF_PLACE ** lack("place")
    return scores


def parts(crowd: Crowd) -> Columns:
    """For each author. Each part is in [0, 1], or NaN if it is unknown."""
    posts, voice = crowd.posts, crowd.posts["voice"]
    # Time is told in posts, which suits an hour's quake and a year's trial alike. A flood of posts does not hurry it.
    progress = np.cumsum(~posts["is_mechanical"], dtype=np.float64)
    progress = (progress - 1) / progress[-1]
    first, last = np.ones(len(crowd)), np.zeros(len(crowd))
    np.minimum.at(first, voice, progress)
    np.maximum.at(last, voice, progress)
    noise = crowd.means(voice, posts["is_mechanical"])
    expected, exact = _expected_reports(crowd) * (1 - noise), crowd.share_inside(is_exact=True)
    return {
        "contribution": expected / expected.sum(),
        "originality": crowd.means(voice, posts["is_original"]),
        "specificity": crowd.means(voice, posts["n_signs"] / N_SIGNS),
        "earliness": 1 - first,
        "persistence": last - first,
        "place": np.where(np.isnan(exact), crowd.share_inside(is_exact=False), exact),
        "relayed": _relayed(crowd, noise),
        "audience": _audience(crowd),
        "noise": noise,
    }


def _expected_reports(crowd: Crowd) -> Floats:
    """By absolute discounting: most who report once never do again, and the crowd itself shows how many."""
    posts = crowd.posts
    is_report = ~posts["is_mechanical"] & (posts["n_signs"] > 0)
    n_own = crowd.sums(posts["voice"], is_report & posts["is_original"])
    # Passing on what others said is half a report, however often it is done.
    n_reports = np.minimum(crowd.sums(posts["voice"], is_report), n_own + 0.5)
    once, twice = (n_own == 1).sum() + 1, (n_own == 2).sum() + 1
    discount = once / (once + 2 * twice)
    expected: Floats = np.maximum(n_reports - discount, (1 - discount) / 2)
    return expected


def _audience(crowd: Crowd) -> Floats:
    """NaN where no post gives a count, unless the stored follows alone are an audience."""
    followers = crowd.n_followers().clip(FEWEST_FOLLOWERS, MOST_FOLLOWERS)
    is_stated = crowd.sums(crowd.posts["voice"], ~np.isnan(crowd.posts["author_followers"])) > 0
    share = np.log(followers / FEWEST_FOLLOWERS) / np.log(MOST_FOLLOWERS / FEWEST_FOLLOWERS)
    return np.where(is_stated | (share > 0), share, np.nan)


def _relayed(crowd: Crowd, noise: Floats) -> Floats:
    """Each other author has one voice to share among those they relay, so a ring of accounts gains little."""
    posts = crowd.posts
    edges = [(own["voice"], own["other"]) for own in (crowd.relays, crowd.follows)]
    n_relayed, count = np.zeros((2, len(crowd)))
    for tails, _ in edges:
        _pass_on(np.broadcast_to(1.0, len(crowd)), tails, tails, n_relayed)
    shares = (1 - noise) / np.sqrt(n_relayed.clip(1))
    for tails, heads in edges:
        _pass_on(shares, tails, heads, count)
    # Sharers are unknown, so they count as little as one more relay for each tenfold. A repost's are not its own.
    count += np.log10(1 + crowd.sums(posts["voice"], np.nan_to_num(posts["shares"]) * posts["is_original"]))
    share: Floats = np.log1p(np.minimum(count, MOST_RELAYS)) / np.log1p(MOST_RELAYS)
    return share


@compiled
def _pass_on(values: Floats, tails: Numbers, heads: Numbers, sums: Floats) -> None:
    """NumPy would copy the edges several times."""
    for edge in range(len(tails)):
        sums[heads[edge]] += values[tails[edge]]
