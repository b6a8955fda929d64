about: >-
  What each collection's seeds hold, a row for each day of `seeds`. Measures of content cover the `n_pages` whose text is
  known. A value that cannot be known is null.
storage: tables
time: date
key: [collection, date]
order: [date, collection]
columns:
  collection: {type: string, required: true, about: The collection's permanent name.}
  date: {type: date, required: true, about: The UTC day whose seeds it describes.}
  n_links: {type: int, required: true, min: 0, about: Its seeds.}
  n_pages: {type: int, required: true, min: 0, about: "Those of them whose page's text is known, or a sample of 250 MB of them."}
  top_ngrams: {type: strings, about: "The phrases that most pages have, commonest first, with split names rejoined. `profile_counts` has their counts."}
  top_hosts: {type: strings, about: "The ten hosts with most links, commonest first, without `www.`."}
  top_hosts_share: {type: float, min: 0, max: 1, about: "The share of the links that those hosts have. Here and below, short links such as t.co's have no host and are left out."}
  content_diversity: {type: float, min: 0, max: 1, about: "By the cosine of word counts: 0 if all pages are the same, 1 if no two share a word."}
  entity_diversity: {type: float, min: 0, max: 1, about: "The same by the names that pages have: 1 if no two have much the same names."}
  n_dated: {type: int, required: true, min: 0, about: Links whose page says when it was published.}
  first_published_at: {type: timestamp, about: The earliest of those times.}
  median_published_at: {type: timestamp, about: Their median.}
  last_published_at: {type: timestamp, about: The latest.}
  median_age_days: {type: float, min: 0, about: The median time from a page's publication to when its link was collected.}
  n_mentioned_dates: {type: int, min: 0, about: "Dates that the pages' texts mention, each counted once a page."}
  median_mentioned_at: {type: timestamp, about: Their median.}
  median_mentioned_age_days: {type: float, about: "The median time from a mentioned date to when the link was collected. Negative if it was still to come."}
  url_diversity: {type: float, min: 0, max: 1, about: "(distinct - 1) / (links - 1), for addresses without their scheme and parameters."}
  host_diversity: {type: float, min: 0, max: 1, about: The same for hosts.}
  domain_diversity: {type: float, min: 0, max: 1, about: The same for registered domains.}
  social_share: {type: float, min: 0, max: 1, about: The share of the links that go to social media.}
  n_looked_up: {type: int, required: true, min: 0, about: Links that are known to be archived or not archived.}
  archived_share: {type: float, min: 0, max: 1, about: The share of those that are archived.}
  posted_share: {type: float, min: 0, max: 1, about: The share of the links that a post carries.}
  reading_grade: {type: float, min: 0, about: "The median US school grade of the English pages: the mean of Flesch-Kincaid, Coleman-Liau and ARI."}
  reading_grade_q1: {type: float, min: 0, about: Its lower quartile.}
  reading_grade_q3: {type: float, min: 0, about: Its upper quartile.}
rules:
  pages are among the links: n_pages <= n_links AND n_dated <= n_links AND n_looked_up <= n_links
  an archived share needs a lookup: (archived_share IS NULL) = (n_looked_up = 0)
  content diversity needs two pages: content_diversity IS NULL OR n_pages >= 2
