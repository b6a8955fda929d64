"""The default: what an author contributes, multiplied by how early, local, relayed and followed they are."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from groundswell.stages.voices.method.crowd import Crowd, Floats, Scene
from groundswell.stages.voices.method.posts import judged
from groundswell.text.places import distance_km, geocode

LEFT_TO_COPY, MOST_WORTH_OF_COPIES = 0.3, 0.3
LEFT_TO_VAGUE = 0.2
LEFT_TO_NOISE = 0.02
# The share of the collection's posts after which a post counts half.
HALF_LIFE = 0.4
# The worth of posts that makes a contribution of a half.
AMPLE_WORTH = 1.5
# People repeat themselves too.
MECHANICAL_POSTS_FORGIVEN = 5
MOST_RELAYS, SHARES_A_RELAY, FOLLOWERS_A_RELAY = 20, 10, 5
FEWEST_FOLLOWERS, MOST_FOLLOWERS = 100, 1_000_000
# Fame counts in full once an author's original posts are worth 1, which a passer-by's one or two never are.
MOST_EARNED_A_POST = 0.4


@dataclass(frozen=True)
class Lifts:
    """How many times higher an author scores with a part at 1 than at 0."""

    earliness: float = 2
    place: float = 2
    relayed: float = 5
    audience: float = 5


LIFTS = Lifts()


def with_signs(crowd: Crowd, radius_km: float) -> Crowd:
    """Adds to the posts what holds for them on any later day too, so that it is worked out once."""
    posts, scene = crowd.posts, crowd.scene
    if scene.area or scene.epicentre:
        stated = pl.when(pl.struct("voice", "author_location").is_first_distinct()).then("author_location")
        profiles = geocode(posts.select(stated).to_series())
        posts = posts.with_columns(is_inside=_is_inside(profiles, scene, radius_km))
        crowd = replace(
            crowd, located=crowd.located.with_columns(is_inside=_is_inside(crowd.located, scene, radius_km))
        )
    return replace(crowd, posts=posts.hstack(judged(posts)).drop("title", "text", "links"))


def witness(crowd: Crowd, relays: pl.DataFrame) -> pl.DataFrame:
    """The crowd is `with_signs`. `relays` are its `first_relays`, or those of a later day."""
    return parts(crowd, relays).with_columns(score=score())


def score(lifts: Lifts = LIFTS) -> pl.Expr:
    """In [0, 1]. An unknown part counts as the crowd's mean. Some noise costs little, since agencies use templates."""
    lifted = pl.col("contribution") * LEFT_TO_NOISE ** (pl.col("noise") ** 2)
    for name, lift in vars(lifts).items():
        lifted *= lift ** (pl.col(name).fill_null(strategy="mean").fill_null(1) - 1)
    return lifted


def parts(crowd: Crowd, relays: pl.DataFrame) -> pl.DataFrame:
    """A row for each author. Each part is in [0, 1]."""
    posts = crowd.posts
    voice, is_original, is_mechanical = (posts[name] for name in ("voice", "is_original", "is_mechanical"))
    # Time is told in posts, which suits an hour's quake and a year's trial alike. A flood of posts does not hurry it.
    by_hand = np.cumsum(~is_mechanical.to_numpy())
    progress = (by_hand - 1) / by_hand[-1]
    worth = LEFT_TO_VAGUE ** (1 - posts["specificity"].to_numpy())
    own, freshness = worth * is_original.to_numpy(), 0.5 ** ((1 - progress) / HALF_LIFE)
    passed_on = np.minimum(crowd.sums(voice, LEFT_TO_COPY * (worth - own) * freshness), MOST_WORTH_OF_COPIES)
    recent = crowd.sums(voice, own * freshness) + passed_on
    commitment = np.minimum(crowd.sums(voice, np.minimum(own, MOST_EARNED_A_POST)), 1)
    noise = (crowd.sums(voice, is_mechanical) - MECHANICAL_POSTS_FORGIVEN).clip(0) / crowd.sums(voice)
    return pl.DataFrame(
        {
            "contribution": recent / (recent + AMPLE_WORTH),
            "originality": crowd.means(voice, is_original),
            "specificity": crowd.means(voice, posts["specificity"]),
            "earliness": 1 - progress[voice.is_first_distinct().to_numpy()],
            "place": pl.Series(_place(crowd), nan_to_null=True),
            "relayed": np.minimum(_relayed(crowd, relays, noise), commitment),
            "audience": pl.Series(np.minimum(_audience(crowd), commitment), nan_to_null=True),
            "noise": noise,
        }
    )


def _audience(crowd: Crowd) -> Floats:
    """NaN where no post gives a count, unless the stored follows alone are an audience."""
    followers = crowd.n_followers().clip(FEWEST_FOLLOWERS, MOST_FOLLOWERS)
    is_stated = crowd.sums(crowd.posts["voice"], crowd.posts["author_followers"].is_not_null()) > 0
    share = np.log(followers / FEWEST_FOLLOWERS) / np.log(MOST_FOLLOWERS / FEWEST_FOLLOWERS)
    return np.where(is_stated | (share > 0), share, np.nan)


def _relayed(crowd: Crowd, relays: pl.DataFrame, noise: Floats) -> Floats:
    """Each other author has one voice to share among those they relay, so a ring of accounts gains little."""
    posts = crowd.posts
    relays = relays.filter(pl.col("post") < posts.height, pl.col("relayed") < len(crowd))
    tails, heads = relays["voice"].to_numpy(), relays["relayed"].to_numpy()
    trust = 1 - noise
    count = crowd.sums(heads, (trust / np.sqrt(crowd.sums(tails).clip(1)))[tails])
    count += crowd.sums(crowd.follows.heads, trust[crowd.follows.tails]) / FOLLOWERS_A_RELAY
    # A repost carries the count of the post that it repeats.
    shares = posts["shares"].fill_null(0) * posts["is_original"]
    count += crowd.sums(posts["voice"], shares) / SHARES_A_RELAY
    share: Floats = np.log1p(np.minimum(count, MOST_RELAYS)) / np.log1p(MOST_RELAYS)
    return share


def _place(crowd: Crowd) -> Floats:
    """The share of an author's coordinates that are in the area; without any, of the places in their profile."""
    if not (crowd.scene.area or crowd.scene.epicentre):
        return np.full(len(crowd), np.nan)
    known = (rows["voice", "is_inside"].drop_nulls() for rows in (crowd.located, crowd.posts))
    exact, stated = (crowd.means(rows["voice"], rows["is_inside"]) for rows in known)
    return np.where(np.isnan(exact), stated, exact)


def _is_inside(places: pl.DataFrame, scene: Scene, radius_km: float) -> pl.Series:
    """Null where a place is unknown."""
    if scene.area:
        holds = pl.lit(pl.Series(scene.area.holds(places["latitude"], places["longitude"])))
    else:
        holds = distance_km(pl.col("latitude"), pl.col("longitude"), *scene.epicentre or (0, 0)) <= radius_km
    return places.select(pl.when(pl.col("latitude").is_not_null()).then(holds)).to_series()
