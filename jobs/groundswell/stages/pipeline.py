"""One run through the stages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import starmap
from pathlib import Path

import polars as pl

from groundswell.config import Settings
from groundswell.errors import SettingsError
from groundswell.lake import Lake
from groundswell.lake.ledger import Ledger
from groundswell.lake.query.tables import open_for_reading
from groundswell.lake.streams import Stream, read_pin
from groundswell.runtime.damage import Loss
from groundswell.runtime.engines import Engine, open_engine
from groundswell.runtime.side_by_side import side_by_side
from groundswell.runtime.stage import Result, Work, work_of_losses
from groundswell.stages.registry import FIRST, stage, stage_names
from groundswell.times import ALL_TIME, EPOCH, Period

ChooseEngine = Callable[[str, Stream, Period], Engine]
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
    force: bool = False
    """Recomputes the period for the stages in `only`, or for all. Those that they merely need are not forced."""

    def __post_init__(self) -> None:
        for name in self.only:
            stage(name)

    def stream(self) -> Stream:
        stream = Stream.open(self.settings, publish_as=self.publish_as, replace_pin=self.replace)
        if read_pin(stream.lake) != stream.pin:
            for name in stage_names(() if self.replace else self.only):
                stage(name).check_settings(stream)
        return stream

    def stages(self, stream: Stream) -> list[str]:
        """New settings of the topics outdate every stage, so they run them all."""
        return stage_names(() if stream.replaced else self.only)

    def refused(self, stream: Stream) -> dict[str, str]:
        """The stages that cannot run, each with the one whose settings differ from the pin: itself, or a need."""
        return {
            name: cause
            for name in self.stages(stream)
            for cause in stage_names([name])
            if stream.refusal(stage(cause).pinned)
        }

    def period_of(self, name: str, stream: Stream) -> Period:
        """New settings outdate all of a stage's windows."""
        old, own = stream.amended, stage(name).pinned
        return ALL_TIME if stream.replaced or (old and old.digest_of(own) != stream.pin.digest_of(own)) else self.period

    def for_stage(self, name: str, stream: Stream) -> Stream:
        is_forced = self.force and (name in self.only or not self.only)
        return replace(stream, forced=self.period) if is_forced else stream

    def run_stage(self, name: str, stream: Stream, engine: Engine) -> Result:
        return stage(name).run(self.for_stage(name, stream), self.period_of(name, stream), engine)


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
    choose_engine: ChooseEngine | None = None,
) -> Outcome:
    """Ingests `files` and advances the stages, telling `say` what each step did.

    `choose_engine` is asked when a stage's turn comes. Stages that run side by side are local only if all may be.
    """
    engine = open_engine(engine_name, request.settings)
    if files:
        from groundswell.ingest import ingest

        stage_names(request.only)  # Imports them, while the gate is still loading.
        if Lake.exists(request.settings):
            request.stream()  # Settings that would be refused are refused before anything is stored.
        say(ingest(files, request.settings, mapping=mapping, engine=engine).describe())
    open_for_reading(request.settings)
    stream, windows = request.stream(), None
    refused = request.refused(stream)
    for names in _in_steps([name for name in request.stages(stream) if name not in refused], stream):
        if choose_engine:
            asked = [(name, request.for_stage(name, stream), request.period_of(name, stream)) for name in names]
            engine = min(starmap(choose_engine, asked), key=lambda chosen: chosen.is_local)
        for result in side_by_side([partial(request.run_stage, name, stream) for name in names], engine):
            windows = result.rows if names == [FIRST] else windows
            say(result.summary)
    if refusal := stream.refusal(tuple(prefix for name in refused for prefix in stage(name).pinned)):
        raise SettingsError(f"These stages did not run: {', '.join(refused)}. {refusal}")
    return Outcome(stream, windows)


def _in_steps(names: Sequence[str], stream: Stream) -> list[list[str]]:
    """The stages of one step run side by side."""
    steps = list[list[str]]()
    for name in names:
        step = steps[-1] if steps else []
        can_share = stream.settings.engine.workers != 1 and all(stage(own).can_share(stream) for own in [*step, name])
        if step and can_share and not set(step) & set(stage(name).needs):
            step.append(name)
        else:
            steps.append([name])
    return steps


def advance(
    name: str, stream: Stream, period: Period, engine: Engine, choose_engine: ChooseEngine | None = None
) -> str:
    """Runs one stage, as a DAG's task does. It must not read a lost file, so those of its needs are rebuilt first."""
    repairs = repair(stream, engine, [need for need in stage_names([name]) if need != name])
    engine = choose_engine(name, stream, period) if choose_engine else engine
    return "\n".join([*repairs, stage(name).advance(stream, period, engine)])


def repair(stream: Stream, engine: Engine, names: Sequence[str] | None = None) -> list[str]:
    """Runs each stage that has lost a file, no further than it had come. Returns what each said."""
    summaries, stream = [], replace(stream, conflicts={}, forced=None)
    for name in stage_names() if names is None else names:
        if _misleading(*stage(name).losses(stream)):
            starts = Ledger(stream.lake, name).read()["window_start"]
            last = starts[-1] if len(starts) else EPOCH
            summaries.append(stage(name).advance(stream, Period(last, last + stream.settings.topics.stride), engine))
    return summaries


def _misleading(rebuilt: list[Loss], lost: list[Loss]) -> list[Loss]:
    """What a reader must wait for. A missing checkpoint harms nobody, and a missing sealed file will not return."""
    return [loss for loss in rebuilt + lost if not loss.is_missing or (loss.table and loss not in lost)]


def pending_work(request: Request) -> pl.DataFrame:
    """What `run` would compute from what is stored now."""
    stream, rows = request.stream(), []
    refused, damaged = request.refused(stream), set[str]()
    for name in request.stages(stream):
        rebuilt, lost = stage(name).losses(stream)
        work = work_of_losses(rebuilt, lost)
        if name in refused:
            work = [Work(None, None, None, f"refused: {refused[name]} has other settings")]
        elif awaited := sorted(damaged.intersection(stage_names([name]))):
            work.append(Work(None, None, None, f"to be planned after the repair of {', '.join(awaited)}"))
        else:
            work += stage(name).pending(request.for_stage(name, stream), request.period_of(name, stream))
        if _misleading(rebuilt, lost):
            damaged.add(name)
        rows += [{"stage": name, **asdict(each)} for each in work]
    return pl.DataFrame(rows, WORK)


def named_stages(only: str | Sequence[str]) -> list[str]:
    return [name.strip() for name in (only.split(",") if isinstance(only, str) else only) if name.strip()]
