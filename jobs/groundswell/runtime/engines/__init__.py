"""The local and Spark engines. Both map the same functions over the same slices."""

from groundswell.config import Settings
from groundswell.errors import SettingsError, suggestion
from groundswell.runtime.engines.base import Engine
from groundswell.runtime.engines.local import LocalEngine
from groundswell.runtime.engines.spark import SparkEngine

__all__ = ["Engine", "LocalEngine", "open_engine"]


def open_engine(name: str, settings: Settings) -> Engine:
    if name == "local":
        return LocalEngine(settings.engine.workers)
    if name == "spark":
        return SparkEngine(settings.spark)
    raise SettingsError(f"There is no engine '{name}'. {suggestion(name, ['local', 'spark'])}")
