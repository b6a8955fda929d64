"""Where the command runs Great Expectations. Each case needs a process that has not imported it."""

import json
import subprocess
import sys
from pathlib import Path

from support.posts import frame, post

COMMAND = """
import sys
from groundswell.app.cli.main import program
status = program()
print("great_expectations" in sys.modules)
sys.exit(status)
"""
PLUGIN = """
from great_expectations.expectations import ExpectColumnValuesToNotMatchRegex
class ExpectNoShouting(ExpectColumnValuesToNotMatchRegex):
    regex: str = "[A-Z]{5}"
"""


def ingest(text, plugin=""):
    frame([post(1, text=text)]).write_parquet("posts.parquet")
    line = [sys.executable, "-c", plugin + COMMAND, "ingest", "posts.parquet"]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def test_the_command_leaves_the_library_to_another_process():
    done = ingest("The river is rising")
    assert (done.returncode, done.stdout.split()[-1]) == (0, "False")


def test_an_expectation_that_a_plugin_declares_is_checked():
    Path("own").mkdir()
    Path("groundswell.toml").write_text('gates.expectations = "own"')
    suite = {"expectations": [{"type": "expect_no_shouting", "kwargs": {"column": "text"}}]}
    Path("own/posts.json").write_text(json.dumps(suite))
    done = ingest("The river is RISING", PLUGIN)
    assert done.returncode == 1
    assert "broken by 1 row" in done.stderr
