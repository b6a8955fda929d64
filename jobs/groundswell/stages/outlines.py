"""What the stages declare, for code that must not import them.

Airflow parses each DAG file every half minute, and the stages take seconds to import. So another process reads their
declarations, and its answer is kept until one of their files changes.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from groundswell.config.plugins import added_stages
from groundswell.errors import GroundswellError, SettingsError
from groundswell.stages.registry import known_names, stage, stage_names


class Outline(BaseModel):
    needs: list[str] = []
    runs_after: list[str] = []
    """The stages that it needs, those that they need, and so on."""
    tables: list[str] = []
    reads_posts: bool = False


class Answer(BaseModel):
    stages: dict[str, Outline]
    """In the order in which they run."""
    installed: list[str]
    changed_at: dict[str, int] | None
    """Of each file that the declarations come from. None if a stage is broken, so that it is tried again."""

    def is_current(self) -> bool:
        return self.installed == _installed() and self.changed_at == _times(list(self.changed_at or ()))


def stage_outlines(cache: Path) -> dict[str, Outline]:
    with suppress(OSError, ValueError):
        if (kept := Answer.model_validate_json(cache.read_bytes())).is_current():
            return kept.stages
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    asked = subprocess.run([sys.executable, "-P", "-m", __name__], env=environment, capture_output=True, check=False)
    if asked.returncode:
        raise GroundswellError(f"The stages cannot be loaded:\n{asked.stderr.decode(errors='replace')}")
    answer = asked.stdout.splitlines()[-1]
    # A reader that finds half of it asks again.
    with suppress(OSError):
        cache.write_bytes(answer)
    return Answer.model_validate_json(answer).stages


def _installed() -> list[str]:
    return [__file__, *known_names(), *sorted(added_stages().values())]


def _times(files: list[str]) -> dict[str, int]:
    return {file: Path(file).stat().st_mtime_ns for file in files}


def _answer() -> Answer:
    """A broken stage still gets its task, which fails with the reason. The crawl and the other DAGs stay."""
    outlines = {}
    for name in known_names():
        with suppress(SettingsError):
            declared = stage(name)
            outlines[name] = Outline(
                needs=list(declared.needs),
                runs_after=[each for each in stage_names([name]) if each != name],
                tables=list(declared.tables),
                reads_posts=getattr(declared, "reads_posts", True),
            )
    broken = {name: Outline() for name in known_names() if name not in outlines}
    packages = {module.partition(".")[0] for module in (__package__ or "", *added_stages().values())}
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in packages]
    files = [file for module in modules if (file := getattr(module, "__file__", None))]
    stages = {name: outlines[name] for name in stage_names(outlines)} | broken
    return Answer(stages=stages, installed=_installed(), changed_at=None if broken else _times(files))


if __name__ == "__main__":
    print(f"\n{_answer().model_dump_json()}")
