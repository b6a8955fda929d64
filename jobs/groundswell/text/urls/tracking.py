"""Query parameters that say who a reader is or how they arrived, and nothing about which page they get."""

import re
from functools import lru_cache

from detrack import DEFAULT_PATTERNS

from groundswell.text.urls.domains import registered_domain

# detrack lists these too, but they select the page on some sites.
AMBIGUOUS = """_ _t ad_group_id afc awc btag cache campaign_id cb context continue cvid email fb_comment_id gci janet
    link_source mailid nd newsletter next nocache oex origin otc pid pin_id r rand random recipient redirect_to ref
    return_to session_id si sid sns social source timestamp ts ucid view_id visit_id visitor_id"""
NAMES = {name.lower() for name in DEFAULT_PATTERNS} - set(AMBIGUOUS.split())
OTHER_NAMES = re.compile(
    r"(?:utm|hsa)_.+|(?:pk|mtm|piwik)_(?:campaign|cid|content|keyword|kwd|medium|source)|wt[._]mc(?:_id)?|sf\d{6,}"
    r"|at_(?:bbc_team|campaign\w*|custom\d|format|link_\w+|xt)|ns_(?:campaign|fee|linkname|mchannel|source)"
    r"|srsltid|igsh|mibextid|__twitter_impression|ref_src|ref_url|sr_share|sfns|smid|smtyp|ocid|ncid|cmpid|ex_cid"
    r"|echobox|__vfz|spref|sms_ss|dlvrit|buffer_share|xg_source|ftcamp|amp_js_v|amp_gsa|msockid"
)
BY_DOMAIN = {
    "bloomberg.com": {"srnd", "sref", "leadsource"},
    "cnn.com": {"cid", "eref", "hpt", "sr"},
    "dailymail.co.uk": {"ito"},
    "medium.com": {"source"},
    "nbcnews.com": {"cid"},
    "nytimes.com": {"_r", "action", "emc", "hp", "module", "partner", "pgtype", "referer", "referringsource", "src"},
    "reddit.com": {"share_id"},
    "reuters.com": {"feedname", "feedtype"},
    "spotify.com": {"si"},
    "thedailybeast.com": {"source", "via"},
    "theguardian.com": {"cmp"},
    "tiktok.com": {"_r", "_t", "is_from_webapp", "sender_device"},
    "twitter.com": {"s", "t"},
    "washingtonpost.com": {"itid", "tid"},
    "wsj.com": {"mod"},
    "x.com": {"s", "t"},
    "youtu.be": {"feature", "si"},
    "youtube.com": {"feature", "si"},
}
EMAIL = r"[\w.+-](?:@|%(?:25)*40)[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)*\.[a-z]{2,}"
_CHANNELS = (
    "twitter|twt?|facebook|fb|linkedin|instagram|reddit|whatsapp|telegram|bluesky|bsky|mastodon|flipboard|hootsuite"
    "|rss|feeds?|newsletter|e?mail|social|share"
)
# A common name is tracking only when its value is a way to arrive, the page that the reader came from, or the reader.
BY_VALUE = re.compile(
    rf"(?:src|source|from|via|origin|campaign|cid|partner|track|share|sns)=(?:{_CHANNELS})"
    rf"|(?:ref|referr?er|fsrc|cmp|xid|ito)=(?:.*[_.-])?(?:{_CHANNELS})(?:[_.%/:-].*)?"
    r"|(?:ref|referr?er)=https?(?::|%3a).*"
    rf"|(?:\w*(?:mail|recipient|subscriber)\w*|e|em|to|user|uid)=.*{EMAIL}"
)
# Sharing tools append their parameters with the wrong mark.
SEPARATOR = re.compile(r"&|\?(?=utm_)")
# Blogger's switch for its mobile view. Elsewhere `m` may be a month.
MOBILE_VIEW = re.compile(r"(?:[^/]+\.blogspot\.[a-z.]+/.*|.*\.html)\?m=[01]")


def without_tracking(authority: str, path: str, query: str) -> str:
    """The other parameters keep their order and their bytes."""
    own = BY_DOMAIN.get(registered_domain(authority.partition(":")[0]), ())

    def is_tracking(parameter: str) -> bool:
        name = parameter.partition("=")[0]
        return name in own or _is_tracking_name(name) or BY_VALUE.fullmatch(parameter) is not None

    kept = "&".join(parameter for parameter in SEPARATOR.split(query) if not is_tracking(parameter.lower()))
    return "" if kept.startswith("m=") and MOBILE_VIEW.fullmatch(f"{authority}/{path}?{kept}") else kept


@lru_cache(maxsize=10_000)
def _is_tracking_name(name: str) -> bool:
    return name in NAMES or OTHER_NAMES.fullmatch(name) is not None
