"""Recognises links to posts and profiles on social platforms."""

import re
from dataclasses import dataclass

import polars as pl

_START = r"^https?://(?:[a-z0-9-]+\.)*"
_END = r"(?:[/?#]|$)"
_PART = r"[^/?#]+"
# Each pattern captures the author, where the address names one, and then the post's id.
POSTS = {
    "twitter": rf"(?:twitter|x)\.com/(?:#!/)?(?:i/web|i|(\w+))/status(?:es)?/(\d+){_END}",
    "bluesky": rf"bsky\.app/profile/({_PART})/post/(\w+)",
    "reddit": rf"reddit\.com/(?:r/\w+/|u(?:ser)?/({_PART})/)?comments/(\w+)",
    "threads": rf"threads\.(?:net|com)/@({_PART})/post/([\w-]+)",
    "instagram": rf"instagram\.com/(?:({_PART})/)?(?:p|reel|tv)/([\w-]+)",
    "tiktok": rf"tiktok\.com/@({_PART})/(?:video|photo)/(\d+)",
    "facebook": rf"facebook\.com/(?:({_PART})/(?:posts|videos|photos)/|{_PART}\?(?:.*&)?(?:story_)?fbid=)([\w.]+)",
    "linkedin": rf"linkedin\.com/(?:posts/([^/?#_]+)_|feed/update/)({_PART})",
    "telegram": rf"t\.me/(?:s/)?(\w+)/(\d+){_END}",
    # Any host may be a Mastodon server.
    "mastodon": rf"[^/]+/(?:@|users/)({_PART})/(?:statuses/)?(\d+)/?(?:[?#]|$)",
}
_LAST = r"/?(?:[?#]|$)"
# Sites where nearly every page is an account's, or leads to one: networks, messengers, their mirrors and short links.
NETWORKS = """twitter.com x.com twimg.com fxtwitter.com vxtwitter.com fixupx.com fixvx.com xcancel.com twitlonger.com
    tl.gd threadreaderapp.com twitpic.com yfrog.com lockerz.com plixi.com twitgoo.com mobypicture.com whosay.com
    facebook.com fb.com fb.watch fbcdn.net messenger.com instagram.com instagr.am cdninstagram.com threads.com
    threads.net tiktok.com tiktokcdn.com douyin.com snapchat.com vine.co periscope.tv pscp.tv twitch.tv kick.com
    tumblr.com tmblr.co pinterest.com pin.it flickr.com flic.kr staticflickr.com vsco.co plus.google.com myspace.com
    vk.com vk.ru ok.ru weibo.com weibo.cn xiaohongshu.com xhslink.com plurk.com gab.com gettr.com truthsocial.com
    parler.com minds.com mewe.com nextdoor.com ask.fm foursquare.com 4sq.com swarmapp.com untappd.com getglue.com
    strava.com strava.app.link letterboxd.com redd.it redditmedia.com brid.gy skyview.social skywriter.blue
    farcaster.xyz warpcast.com njump.me primal.net linktr.ee about.me gravatar.com paypal.me venmo.com t.me
    telegram.me telegram.dog m.me wa.me signal.me line.me chat.whatsapp.com api.whatsapp.com signal.group discord.gg
    discordapp.com discordapp.net licdn.com"""
ANY_NETWORK = "|".join(map(re.escape, NETWORKS.split()))
# Where a network speaks for itself.
_OFFICIAL = (
    r"^https?://(?:about|blog|business|developers?|help|newsroom|press|support|transparency)"
    rf"\.(?:{ANY_NETWORK})/"
)
_FORUMS = (
    r"[^/]*(?:lemmy|feddit|piefed|kbin|mbin)[^/]*|[^/]+\.social|lemm\.ee|sh\.itjust\.works|beehaw\.org|sopuli\.xyz"
    r"|programming\.dev|hexbear\.net|slrpnk\.net|discuss\.tchncs\.de|aussie\.zone|mander\.xyz|reddthat\.com|jlai\.lu"
)
_TABS = (
    "media|with_replies|followers|following|tagged|featured|collections|outbox|statuses|posts|notes?|likes|comments"
    "|submitted|about|videos|shorts|streams|community|playlists"
)
# Accounts' pages on sites that have other pages too.
ON_SITES = (
    rf"(?:{ANY_NETWORK})\.?(?::[0-9]+)?/(?:[^/?#]|#!?/.)",
    r"[^/]+\.(?:tumblr\.com|bsky\.social)/",
    rf"(?:nitter\.[^/]+|pinterest\.[a-z.]{{2,6}}|(?:go|cdn|video|embed)\.bsky\.app)/{_PART}",
    rf"bsky\.app/(?:profile|start|starter-pack[a-z-]*)/{_PART}",
    rf"reddit\.com/(?:(?:u|user|gallery|poll|tb|r/{_PART}/s)/{_PART}|media\?)",
    rf"discord\.com/(?:invite|channels|users)/{_PART}",
    rf"linkedin\.com/(?:embed/|comm/|mwlite/)?(?:in|pub|posts|feed|profile)/{_PART}",
    rf"substack\.com/(?:@|(?:profile|notes?|chat)/|p/{_PART}/comment/)",
    r"news\.ycombinator\.com/(?:item|user|submitted|threads|favorites|reply|context)\?",
    rf"youtube\.com/(?:user|channel|c|post)/{_PART}",
    rf"(?:steamcommunity\.com/(?:id|profiles)|goodreads\.com/(?:user|review)|quora\.com/profile)/{_PART}",
    rf"(?:{_FORUMS})/(?:(?:post|comment)/[0-9]+|m/{_PART}/[tp]/[0-9]+|c/{_PART}/p/[0-9]+)",
)
# Anybody can run Mastodon, its relatives, Lemmy or a mirror, so their pages are known by their paths alone.
ON_ANY_HOST = (
    rf"(?:ap/)?(?:@|%40|(?:u|users?|profile)/){_PART}(?:{_LAST}|/(?:{_TABS}|post){_END})",
    rf"(?:@|%40){_PART}/[0-9]+{_END}",
    rf"(?:deck|web)/(?:@|(?:statuses|accounts)/[0-9]+{_END})|(?:api/v1/)?(?:statuses|comment)/[0-9]+{_LAST}",
    r"i/web/(?:post|profile)/",
    rf"#/{_PART}/[sa]/[0-9]{{15,}}|r/{_PART}/comments/",
    rf"notes/(?:[89][0-9a-z]{{9,15}}|a[a-z]*[0-9][0-9a-z]*){_END}",
    rf"(?:notice/[0-9a-z]{{18}}|p/{_PART}/[0-9]{{15,}}){_LAST}",
    rf"(?:objects|display)/[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}{_END}",
)
# Bluesky's and Nostr's accounts, and Mastodon's pictures.
ANYWHERE = r"did(?::|%3A)plc|npub1[0-9a-z]{58}|/media_attachments/files/|/accounts/(?:avatars|headers)/"
_SOCIAL = rf"(?i){_START}(?:{'|'.join([*POSTS.values(), *ON_SITES])})|^https?://[^/]+/(?:{'|'.join(ON_ANY_HOST)})"
_COMPILED = {platform: re.compile(_START + pattern) for platform, pattern in POSTS.items()}


@dataclass(frozen=True)
class SocialPost:
    platform: str
    author: str | None
    id: str


def social_post(url: str) -> SocialPost | None:
    """The post that a crawl URL points at, if it points at one."""
    for platform, pattern in _COMPILED.items():
        if found := pattern.match(url):
            return SocialPost(platform, found[1], found[2])
    return None


def is_social(urls: pl.Expr) -> pl.Expr:
    """Whether each crawl URL is an account's post or profile. The address cannot tell a person from an organisation."""
    return (urls.str.contains(_SOCIAL) | urls.str.contains(ANYWHERE)) & ~urls.str.contains(_OFFICIAL)
