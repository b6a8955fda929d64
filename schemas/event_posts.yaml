about: Every post of each event. A post that tells of two events is in both.
storage: tables
time: created_at
key: [event_id, source, id]
order: [created_at, event_id, id, source]
columns:
  event_id: {type: string, required: true, about: "The event. After a merge, its `merged_into` leads on."}
  created_at: {type: timestamp, required: true, about: When it was posted.}
  source: {type: string, required: true, about: The post's `source`.}
  id: {type: string, required: true, about: The post's `id`.}
  joined_at: {type: timestamp, required: true, about: The start of the window in which the event took it. That is up to a day after it was posted.}
  fit: {type: float, required: true, min: 0, max: 1, about: How surely its words made it the event's.}
