about: "Subjects that burst in the stream: news, and what only looks like it. A row is revised as its event develops."
storage: tables
time: onset
key: [event_id]
order: [onset, event_id]
columns:
  event_id: {type: string, required: true, about: "Stays the same as it grows. If late posts change it, `event_aliases` leads from the old one."}
  label: {type: string, required: true, about: A short name for people.}
  state:
    type: string
    required: true
    values: [rising, fading, over]
    about: >-
      As of the stream's latest window. `rising`: that window was its busiest. `over`: it has been quiet for too
      long, or has merged into another.
  onset: {type: timestamp, required: true, about: The start of its first window.}
  peak: {type: timestamp, required: true, about: The start of its busiest window.}
  last_seen: {type: timestamp, required: true, about: The start of its latest window.}
  n_posts: {type: int, required: true, min: 1, about: Its rows in `event_posts`.}
  strength: {type: float, required: true, min: 0, about: "That of its strongest burst. 1 is about three votes for a new word."}
  epicentre: {type: string, about: "The place that its posts name, if they agree on one."}
  latitude: {type: float, min: -90, max: 90, about: "The epicentre, in degrees north."}
  longitude: {type: float, min: -180, max: 180, about: "The epicentre, in degrees east."}
  query: {type: string, required: true, about: "A few plain words, with no operators, that find its posts."}
  tags: {type: strings, required: true, about: "Its folded tags, most telling first."}
  merged_into: {type: string, about: "The event that it turned out to be part of. That one has not merged."}
  opened_by: {type: string, required: true, values: [posts, topic, story], about: "`posts`. The other values are of events from format version 1, which have no rows in `event_posts`."}
  opened_at: {type: timestamp, required: true, about: The start of the window in which it was first listed.}
  post_ids: {type: strings, required: true, about: Up to 10 typical posts.}
  post_sources: {type: strings, required: true, about: "The source of each of `post_ids`, which completes their keys."}
  kind:
    type: string
    required: true
    values: [news, game, advert, campaign, routine]
    about: >-
      Only `news` opens a collection. `game`: a hashtag with unrelated posts. `advert`: posts that lead to one page, or
      tag many accounts. `campaign`: copies or a template. `routine`: bulletins, weekly habits, or one account.
  reason: {type: string, required: true, about: The behaviour that gave it that kind.}
  per_week: {type: float, min: 0, about: "How many of the stream's news events a week had been as strong, when it was strongest. Null unless it is news."}
  first_post_id: {type: string, about: "Its first report, if one of its early posts is clearly about it."}
  first_post_source: {type: string, about: The source of that post.}
  merged_at: {type: timestamp, about: The start of the window in which it merged.}
rules:
  the peak lies within the event: onset <= peak AND peak <= last_seen
  it opens within the event: onset <= opened_at AND opened_at <= last_seen
  a merged event is over: merged_into IS NULL OR state = 'over'
  an event does not merge into itself: merged_into <> event_id
  an epicentre has coordinates: (epicentre IS NULL) = (latitude IS NULL) AND (epicentre IS NULL) = (longitude IS NULL)
  each sample post has a source: array_length(post_ids) = array_length(post_sources)
