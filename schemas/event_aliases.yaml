about: Event ids that late posts, other settings or an upgrade did away with, and where each now leads.
storage: tables
key: [old_id]
columns:
  old_id: {type: string, required: true, about: An id that was once in `events`.}
  event_id: {type: string, required: true, about: The event that took over its typical posts.}
rules:
  an id does not lead to itself: old_id <> event_id
