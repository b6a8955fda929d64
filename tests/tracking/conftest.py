import pytest

from groundswell.lake import gates
from support.collecting import quick_gates  # noqa: F401
from support.following import Network


@pytest.fixture
def network(monkeypatch):
    """Ada has three posts on the flood, Bob two and Cy one."""
    monkeypatch.setattr(gates, "warm_up", lambda: None)
    with Network() as server:
        for number, author in enumerate(["ada", "ada", "ada", "bob", "bob", "cy"]):
            server.say(author, f"flood report {'abcdef'[number] * 4}", hours_ago=2)
        server.say("dee", "my cat is asleep", hours_ago=2)
        server.follows = {("bob", "ada"), ("cy", "ada"), ("dee", "ada"), ("ada", "eve")}
        yield server
