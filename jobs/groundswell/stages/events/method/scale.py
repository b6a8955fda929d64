"""The strengths of a stream's past news, against which a new event is rare or common."""

from dataclasses import dataclass, field

REMEMBERED_DAYS = 56
# A new stream starts as if it had had five days with one event each of this strength. Otherwise its first small
# story would be the strongest ever.
IMAGINED_DAYS, IMAGINED_STRENGTH = 5, 10.0
IMAGINED = {f"imagined {day}": (IMAGINED_STRENGTH, float(day)) for day in range(IMAGINED_DAYS)}


@dataclass
class Scale:
    n_days: float = float(IMAGINED_DAYS)
    """Days without posts are not counted, so a gap in the stream does not make everything after it look rare."""
    peaks: dict[str, tuple[float, float]] = field(default_factory=IMAGINED.copy)
    """For each event, its strength, and `n_days` when it reached that."""

    def pass_days(self, n_days: float) -> None:
        self.n_days += n_days
        self.peaks = {key: peak for key, peak in self.peaks.items() if self.n_days - peak[1] < REMEMBERED_DAYS}

    def record(self, event_id: str, strength: float) -> None:
        self.peaks[event_id] = strength, self.n_days

    def per_week(self, strength: float) -> float:
        """How many events a week are as strong."""
        n_events = sum(other >= strength for other, _ in self.peaks.values())
        return round(7 * n_events / min(self.n_days, REMEMBERED_DAYS) * 100) / 100

    def daily_best(self) -> float:
        """The strength that one event a day reaches. Imagined ones do not count, so a new stream lists its own."""
        strengths = sorted([peak[0] for key, peak in self.peaks.items() if key not in IMAGINED], reverse=True)
        rank = round(min(self.n_days, REMEMBERED_DAYS))
        return strengths[rank - 1] if rank <= len(strengths) else 0
