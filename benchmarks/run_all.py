"""Prints every table of docs/benchmarks.md, or those of the scripts whose names start with an argument."""

import subprocess
import sys
from pathlib import Path

SCRIPTS = [
    "whole_run",
    "topic_quality",
    "topic_speed",
    "topic_seed_share",
    "event_quality",
    "entity_index",
    "story_quality",
    "story_speed",
    "story_paper",
    "collection_quality",
    "seed_quality",
    "seed_speed",
    "voice_quality",
    "voice_speed",
    "profile_speed",
    "refind_quality",
    "captured_speed",
    "report_speed",
    "desk_speed",
    "maintain_speed",
    "gate_speed",
    "ingest_speed",
    "saved_speed",
    "fetch_speed",
    "bluesky_speed",
    "page_text",
    "commands",
    "faults",
    "production",
    "scale",
    "cluster",
]

if __name__ == "__main__":
    for name in SCRIPTS:
        if name.startswith(tuple(sys.argv[1:]) or ""):
            subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
