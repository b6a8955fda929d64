about: What the operator was told, or is still to be told. Each alert is raised once.
storage: store
time: raised_at
key: [alert_id]
order: [raised_at, alert_id]
columns:
  alert_id: {type: string, required: true, about: "The same in the feed, in the webhook's body and in its `Idempotency-Key` header."}
  kind: {type: string, required: true, values: [event, gate, source], about: "A new event, a failed gate or a silent source."}
  subject: {type: string, required: true, about: "The event's id, the stage or the source's name."}
  since: {type: timestamp, required: true, about: "The event's onset, the first window that failed, or when the silence began."}
  title: {type: string, required: true, about: One line for people.}
  detail: {type: string, required: true, about: What is known and where to look.}
  tags: {type: strings, about: "An event's leading tags."}
  raised_at: {type: timestamp, required: true, about: When it was raised.}
  sent_at: {type: timestamp, about: When the webhook accepted it.}
