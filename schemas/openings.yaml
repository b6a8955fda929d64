about: The decision to open each collection. It is never recomputed, which is what keeps a collection's name permanent.
storage: store
time: opened_at
key: [collection]
columns:
  collection: {type: string, required: true, about: The collection's name.}
  opened_at: {type: timestamp, required: true, about: "The end of the window at which its event first justified it, or when it was opened by hand."}
  opened_by: {type: string, required: true, values: [event, hand], about: What opened it.}
  event_id: {type: string, about: The event it last followed.}
  label: {type: string, about: That event's label.}
  query: {type: string, about: What its posts must say. Null takes every post.}
  since: {type: timestamp, about: The first time that it takes posts from.}
  until: {type: timestamp, about: When its event was over.}
  last_seen: {type: timestamp, about: The start of its event's latest window.}
  merged_into: {type: string, about: "The event that its own became part of, if that has another collection."}
  closed_at: {type: timestamp, about: "When it was closed by hand, or to make room for a much stronger event."}
  area: {type: string, about: "Its zones, as a GeoJSON MultiPolygon."}
  latitude: {type: float, min: -90, max: 90, about: "Its event's epicentre, in degrees north."}
  longitude: {type: float, min: -180, max: 180, about: "Its event's epicentre, in degrees east."}
