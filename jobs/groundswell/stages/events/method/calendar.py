"""The names of weekdays and months. They burst on time, whatever happens."""

from babel import Locale

from groundswell.stages.events.method.harm import HARM


def calendar_words() -> list[str]:
    """Only English ones are also taken in short. In other languages the short forms are too often words."""
    locales = [Locale(code) for codes in HARM for code in codes.split(", ")]
    forms = [names[use]["wide"] for each in locales for names in (each.days, each.months) for use in names]
    return [name for form in (*forms, Locale("en").months["format"]["abbreviated"]) for name in form.values()]
