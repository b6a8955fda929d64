"""Words that say nothing about a topic.

General stop lists also hold words such as fire, war and state, so the lists here keep to function words.
"""

from functools import cache

import polars as pl
import stopwordsiso

from groundswell.text.tags.folding import fold_all

EVERYWHERE = {
    "en": """about above after again against ain't all also although always am among an and another any anyone anything
        are aren't around as at be because been before being below between both but by can can't cannot cant could
        couldn't did didn't didnt do does doesn't doesnt doing don don't dont down during each either else even ever
        every everyone everything few for from get gets getting gonna got gotta had hadn't has hasn't have haven't
        having he he'd he'll her here hers herself him himself his how however i'd i'll i'm i've if im in into is isn't
        isnt it it'll its itself ive just let many may me might more most much must my myself neither never no nor not
        now of off on once one only onto or other others our ours ourselves out over own per really said same say says
        shall she she'd she'll should shouldn't since so some someone something still such than that thats the their
        theirs them themselves then there these they they'd they'll they're they've this those though through to too
        under until up upon ur us very wanna was wasn't we we'd we'll we're we've were weren't what whats when where
        whether which while who whom whose why will with within without won't would wouldn't y'all yes yet you you'd
        you'll you're you've your youre yours yourself""",
    "light English": """actually almost already away back came come comes coming ago gave give go goes going gone
        knew know knows let's like look looking looks lot made make makes making maybe need needs please put saw see
        seen take takes tell tells thing things think thought told took try trying want wants way well went""",
    "posts": """af amp bc cc haha hey ht htt http https idk lmao lol mt oh ok omg pls plz re rt smh tho via wow wtf
        www yeah""",
    "es": """al algo ante aquí así aunque como cómo con cual cuando de del desde donde el él ella ellos en entre es esa
        ese eso esta está están estas este esto estos estoy fue ha han hasta la las le les lo los mas más mi mis muy
        nada ni nos nuestro otra otro para pero por porque que qué quien se ser si sí sobre su sus también te tiene toda
        todas todo todos tras tu tus un una uno unos ya yo""",
    "pt": """ao aos às até com da das dos ela elas ele eles em essa esse estão eu foi há isso já mais meu minha muito na
        não nas nem num numa os ou pela pelo pra quando quem são sem seu só sua também tem um uma vai você""",
    "fr": """au aussi aux avec ce ces cette chez dans des donc du elle elles est et été être il ils je leur lui mais
        même mes moi ne nous ont où pas peu qui quoi sa sans ses sont suis sur tous tout très une vous""",
    "de": """aber als auch auf aus bei beim bis dann dass der diese dieser doch durch ein eine einem einen einer er
        für gegen haben ich ihr ist kann kein keine mehr mich mir mit nach nicht noch nur oder schon sein sich sie sind
        über und uns vom von vor wenn werden wie wir wird wurde zu zum zur""",
    "it": """agli alla alle anche che chi ci cosa dal dalla degli dei della delle di dopo essere gli ho ma nei nel nella
        non perché più questa questo sono sua sui sul sulla suo ti tra tutti tutto""",
    "nl": "aan bij dat deze dit een geen heeft het hij ik maar naar niet nog om ook op uit voor wel wordt ze zijn",
    "id": "ada akan aku atau dalam dari dengan ini itu juga kami kamu ke kita pada saya sudah tidak untuk yang yg",
    "tl": "ako ang ay ba dito ito ka kami kayo ko kung lang mga mo naman ng nga pa po sana siya tayo wala yan yung",
    "tr": "ama bir bu çok daha diye gibi için ile kadar mı mu olan olarak sonra şu ve veya",
    "ru": """без бы был была были было во вот все всё вы да для до его ее её если есть еще ещё же за из или их как когда
        кто ли меня мне мы на нас не нет но об он она они от по под после при со так там то только ты уже что чтобы
        это этот""",
}
# Function words of a language that mean something in English. They go only from posts that declare the language.
WHEN_DECLARED = {
    "de": "bin dem den die hat man war",
    "es": "era hay sea sin son tan",
    "fr": "car comment on par plus pour son ton",
    "id": "dan",
    "it": "come fa",
    "nl": "die door had hoe met van",
    "pt": "era",
}
# Written like this, they are not the stop words that they fold to.
ACRONYMS = ["ADA", "ER", "EU", "LA", "MIT", "PA", "UN", "US", "WHO"]
NOT_BORROWED = {"zh", "ja", "th", *EVERYWHERE}
# In a general list the short entries are the function words.
LONGEST_BORROWED = 3


@cache
def _borrowed(language: str) -> list[str]:
    if language in NOT_BORROWED:
        return []
    return sorted(word for word in stopwordsiso.stopwords(language) if len(word) <= LONGEST_BORROWED)


@cache
def stop_words() -> pl.Series:
    """Folded words that are dropped from every post."""
    words = " ".join(EVERYWHERE.values()).split()
    for language in ("ar", "bg", "bn", "el", "fa", "gu", "he", "hi", "hy", "ko", "mr", "uk", "ur"):
        words += [word for word in _borrowed(language) if not word.isascii()]
    return fold_all(pl.Series(words))


@cache
def stop_words_of(language: str) -> pl.Series:
    """Folded words that are also dropped from posts in this language, given by its two-letter code."""
    return fold_all(pl.Series(WHEN_DECLARED.get(language, "").split() + _borrowed(language), dtype=pl.String))
