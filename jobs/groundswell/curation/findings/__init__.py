"""What a run found or stopped, as the summary, the report and alerts all tell it."""
