"""Great Expectations gates that every table passes before it is published."""

from groundswell.lake.gates.evidence import Evidence, evidence, evidence_of_large
from groundswell.lake.gates.user_suites import erasing
from groundswell.lake.gates.verdict import check, gate, save_report
from groundswell.lake.gates.volume import judge_volume
from groundswell.validator_host import host

warm_up = host.warm_up

__all__ = [
    "Evidence",
    "check",
    "erasing",
    "evidence",
    "evidence_of_large",
    "gate",
    "judge_volume",
    "save_report",
    "warm_up",
]
