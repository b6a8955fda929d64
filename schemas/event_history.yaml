about: Each event as it was known in every window in which it became stronger. Its latest row is the one in `events`.
storage: tables
time: window_start
key: [event_id, window_start]
order: [window_start, event_id]
columns:
  event_id: {type: string, required: true, about: The event.}
  window_start: {type: timestamp, required: true, about: The start of the window. No later post bears on the row.}
  label: {type: string, required: true, about: A short name for people.}
  kind: {type: string, required: true, values: [news, game, advert, campaign, routine], about: What sort of thing it was.}
  reason: {type: string, required: true, about: The behaviour that gave it that kind.}
  strength: {type: float, required: true, min: 0, about: The strength of its strongest burst so far.}
  per_week: {type: float, min: 0, about: How many of the stream's news events a week had been as strong. Null unless it is news.}
  query: {type: string, required: true, about: A few plain words that find its posts.}
  tags: {type: strings, required: true, about: "Its folded tags, most telling first."}
  epicentre: {type: string, about: The place that its posts agreed on.}
  latitude: {type: float, min: -90, max: 90, about: "The epicentre, in degrees north."}
  longitude: {type: float, min: -180, max: 180, about: "The epicentre, in degrees east."}
  first_post_id: {type: string, about: Its first report.}
  first_post_source: {type: string, about: The source of that post.}
  post_ids: {type: strings, required: true, about: Up to 10 typical posts.}
  post_sources: {type: strings, required: true, about: The source of each of `post_ids`.}
rules:
  only news is ranked: (kind = 'news') = (per_week IS NOT NULL)
