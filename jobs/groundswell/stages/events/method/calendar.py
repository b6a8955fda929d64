"""The names of weekdays and months. They burst on time, whatever happens."""

from groundswell.stages.events.method import harm
from groundswell.user_cache import built_once


def calendar_words() -> list[str]:
    return built_once("calendar", _listed, __name__, harm.__name__, "babel").decode().split("\n")


def _listed() -> bytes:
    """Only English ones are also taken in short. In other languages the short forms are too often words."""
    from babel import Locale

    locales = [Locale(code) for codes in harm.HARM for code in codes.split(", ")]
    forms = [names[use]["wide"] for each in locales for names in (each.days, each.months) for use in names]
    forms.append(Locale("en").months["format"]["abbreviated"])
    return "\n".join(name for form in forms for name in form.values()).encode()
