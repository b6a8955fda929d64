about: What was computed, from which input, and how it went. A window with no row has not been computed.
storage: ledger
time: window_start
key: [window_start, stage]
columns:
  window_start: {type: timestamp, required: true, about: The start of the window.}
  stage: {type: string, required: true, about: The stage that ran.}
  state:
    type: string
    required: true
    values: [done, quiet, silent, open, failed, interrupted]
    about: >-
      `quiet`: it has no posts. `silent`: it has none, but a crawled source was not delivering. `open`: it had not ended.
      `failed`: the gate stopped it, and any earlier result stands. `interrupted`: its files are being replaced, or the
      writer died. The next run computes the last three again, but not a held window whose posts and bounds are the same.
  silent_sources: {type: strings, about: "Crawled sources that were not delivering during the window."}
  n_posts: {type: int, min: 0, about: "Posts in the window, tagged or not."}
  n_pairs: {type: int, min: 0, about: Rows published in `pairs`.}
  n_topics: {type: int, min: 0, about: Rows published in `topics`.}
  n_untagged: {type: int, min: 0, about: Posts that had no tag.}
  n_capped: {type: int, min: 0, about: Posts that lost tags to `tags.max_per_post`.}
  n_first_stories: {type: int, min: 0, about: Posts that were first stories.}
  n_dropped: {type: int, min: 0, about: Posts that were not compared with any story to keep `stories.time_budget`.}
  n_hurried: {type: int, min: 0, about: Posts that were compared under lowered settings to keep `stories.time_budget`.}
  n_evicted: {type: int, min: 0, about: Stories that were forgotten to keep `stories.max_saved`.}
  n_unqueued: {type: int, min: 0, about: First stories that the full reading queue dropped.}
  n_seeds: {type: int, min: 0, about: "Rows that the day has in `seeds`."}
  gate: {type: string, required: true, values: [passed, failed], about: The gate's result.}
  gate_report: {type: string, about: "The report of a failed gate, relative to the lake."}
  is_held: {type: bool, about: "Whether it failed only a volume check, and can be released."}
  min_posts: {type: int, min: 0, about: The floor that `n_posts` was judged against.}
  max_posts: {type: int, min: 0, about: The ceiling that `n_posts` was judged against.}
  n_usual: {type: int, min: 0, about: "The usual number of posts, where a bound rests on it."}
  n_released: {type: int, min: 0, about: The posts that it had when it was last released.}
  released_at: {type: timestamp, about: When an operator last released it from a volume check.}
  release_reason: {type: string, about: The reason that the operator gave.}
  input_version: {type: int, required: true, about: A fingerprint of the settings and of every post the window depends on.}
  partitions: {type: string, about: "For a stage with a file for each collection and day, JSON of what each of the day's files was made from."}
  store_version: {type: int, required: true, about: The Delta version of `posts` that was read.}
  settings: {type: string, required: true, about: A digest of the pinned settings.}
  run_id: {type: string, required: true, about: The run that wrote this row.}
  computed_at: {type: timestamp, required: true, about: When that run started.}
