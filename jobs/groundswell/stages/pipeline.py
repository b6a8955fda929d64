"""The order of the stages, and one run through them.

Each stage after `topics` is a module `stages.NAME.stage` with two functions: `advance(stream, period, engine)`, which
brings it up to date and returns a line saying what it did, and `pending(stream, period)`, which lists that work.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

import polars as pl

from groundswell.config import Settings
from groundswell.errors import SettingsError, suggestion
from groundswell.lake import Lake
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream
from groundswell.lake.timings import timed
from groundswell.runtime.engines import Engine, open_engine
from groundswell.stages.topics.plan import plan_topics
from groundswell.stages.topics.stage import describe_windows, run_topics
from groundswell.times import ALL_TIME, Period

# In order, each with all the stages it needs.
STAGES: dict[str, tuple[str, ...]] = {
    "topics": (),
    "stories": (),
    "events": ("topics",),
    "collections": ("topics", "stories", "events"),
    "voices": ("topics", "stories", "events", "collections"),
    "seeds": ("topics", "stories", "events", "collections", "voices"),
    "profiles": ("topics", "stories", "events", "collections", "voices", "seeds"),
}
UTC_TIME = pl.Datetime("us", "UTC")
WORK = pl.Schema(
    {"stage": pl.String(), "start": UTC_TIME, "end": UTC_TIME, "n_posts": pl.Int64(), "reason": pl.String()}
)


@dataclass(frozen=True)
class Request:
    """What to bring up to date, and under which settings."""

    settings: Settings
    period: Period = ALL_TIME
    only: Sequence[str] = ()
    publish_as: str | None = None
    replace: bool = False

    def __post_init__(self) -> None:
        for name in self.only:
            if name not in STAGES:
                raise SettingsError(f"There is no stage '{name}'. {suggestion(name, STAGES)}")

    def stream(self) -> Stream:
        return Stream.open(self.settings, publish_as=self.publish_as, replace_pin=self.replace)

    def stages(self, stream: Stream) -> list[str]:
        """New settings outdate every stage, so they run them all."""
        wanted = {need for name in self.only for need in (name, *STAGES[name])}
        return [name for name in STAGES if name in wanted or not self.only or stream.replaced]


@dataclass(frozen=True)
class Outcome:
    stream: Stream
    windows: pl.DataFrame | None
    """The ledger's rows for the windows whose topics this run published or held, if that stage ran."""

    def covered(self, asked: Period) -> Period:
        """From the first window that it published to the last. If there are none, what was asked for."""
        starts = [] if self.windows is None else self.windows.filter(gate="passed")["window_start"].to_list()
        return Period(starts[0], starts[-1] + self.stream.settings.topics.stride) if starts else asked


def run(
    request: Request,
    files: Sequence[Path] = (),
    mapping: Mapping[str, str] | None = None,
    engine_name: str = "local",
    say: Callable[[str], object] = print,
) -> Outcome:
    """Ingests `files` and advances the stages, telling `say` what each step did."""
    engine = open_engine(engine_name, request.settings)
    if files:
        from groundswell.ingest import ingest

        if Lake.exists(request.settings):
            request.stream()  # Settings that would be refused are refused before anything is stored.
        say(ingest(files, request.settings, mapping=mapping, engine=engine).describe())
    open_for_reading(request.settings)
    stream, windows = request.stream(), None
    if stream.amended:
        stream.save_pin()
    for name in request.stages(stream):
        if name == "topics":
            with timed(stream.lake, name):
                windows = run_topics(plan_topics(stream, request.period), engine)
            say(describe_windows(windows))
        else:
            stream.save_pin()
            say(advance(name, stream, ALL_TIME if stream.replaced else request.period, engine))
    return Outcome(stream, windows)


def advance(name: str, stream: Stream, period: Period, engine: Engine) -> str:
    """Brings one stage after `topics` up to date."""
    with timed(stream.lake, name):
        return str(stage(name).advance(stream, period, engine))


def pending_work(request: Request) -> pl.DataFrame:
    """What `run` would compute from what is stored now."""
    stream = request.stream()
    names = request.stages(stream)
    return pl.DataFrame(
        [{"stage": name, **asdict(work)} for name in names for work in stage(name).pending(stream, request.period)],
        WORK,
    )


def stage_names(only: str | Sequence[str]) -> list[str]:
    return [name.strip() for name in (only.split(",") if isinstance(only, str) else only) if name.strip()]


def stage(name: str) -> ModuleType:
    return import_module(f"groundswell.stages.{name}.stage")
