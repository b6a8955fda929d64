"""The dates that English texts mention."""

import polars as pl

from groundswell.text.dates import parse_times

MONTH = (
    "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    "|Nov(?:ember)?|Dec(?:ember)?)"
)
DAY, YEAR = "[0-3]?[0-9](?:st|nd|rd|th)?", "(?:1[6-9]|20)[0-9]{2}"
DAYS_AWAY = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1} | {
    f"{word} {unit}": sign * n_days
    for word, sign in (("last", -1), ("next", 1))
    for unit, n_days in (("week", 7), ("month", 30), ("year", 365))
}
SPELLINGS = (
    rf"{YEAR}-[01][0-9]-[0-3][0-9]",
    rf"{DAY} (?:of )?{MONTH}(?:\.?,? {YEAR})?",
    rf"{MONTH}\.?,? {YEAR}",
    rf"{MONTH}\.? {DAY}(?:,? {YEAR})?",
    f"(?i:{'|'.join(DAYS_AWAY)})",
)
# Unicode word boundaries would make the search several times slower.
MENTION = rf"(?-u:\b(?:{'|'.join(SPELLINGS)})\b)"


def mentioned_dates(texts: pl.Series, published: pl.Series) -> pl.DataFrame:
    """`page`, a text's place, and each distinct `mentioned_at` in it.

    A month stands for its first day. "Yesterday" and a day without its year count only where `published` is known.
    """
    said, day = pl.col("said"), pl.col("day")
    found = pl.DataFrame({"said": texts.str.extract_all(MENTION), "day": published.dt.truncate("1d")})
    found = found.with_row_index("page").explode("said").drop_nulls("said").unique()
    has_year = said.str.contains(YEAR)
    whole = (
        pl.when(said.str.contains(rf"^{MONTH}\.?,? {YEAR}$"))
        .then("1 " + said)
        .when(has_year)
        .then(said)
        .otherwise(said + " " + day.dt.year().cast(pl.String))
    )
    stated = pl.lit(parse_times(found.select(whole).to_series()))
    # "December 30" in a January article is the December before.
    years_off = pl.when(~has_year).then(((day - stated).dt.total_days() / 365).round().cast(pl.Int32)).otherwise(0)
    away = said.str.to_lowercase().replace_strict(DAYS_AWAY, default=None, return_dtype=pl.Int64)
    date = pl.coalesce(day + pl.duration(days=away), stated.dt.offset_by(pl.format("{}y", years_off)))
    return found.select("page", mentioned_at=date).drop_nulls().unique()
