"""First-story detection: which post reported something first, and which posts followed it."""
