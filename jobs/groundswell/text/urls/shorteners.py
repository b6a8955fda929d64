"""Link shorteners that anybody can use. Their domain says nothing about the site that a link leads to."""

SHORTENERS = (
    *("bit.ly", "buff.ly", "cutt.ly", "dlvr.it", "fb.me", "goo.gl", "ht.ly", "ift.tt", "is.gd", "j.mp", "lnkd.in"),
    *("ow.ly", "rb.gy", "shar.es", "shorturl.at", "t.co", "t.ly", "tiny.cc", "tinyurl.com", "trib.al", "wp.me"),
)
