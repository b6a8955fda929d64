import pytest

from groundswell.ops.maintenance import sweeping
from support.collecting import quick_gates  # noqa: F401
from support.services_crawling import quick_gate, secrets  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def _no_settling():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweeping, "SETTLING_SECONDS", 0)
        yield
