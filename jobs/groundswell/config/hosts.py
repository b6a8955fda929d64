"""Which addresses are public, and which hosts an operator has exempted from having to be."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import ada_url

GLOBAL_UNICAST = IPv6Network("2000::/3")
NAT64 = IPv6Network("64:ff9b::/96")
# Special-purpose ranges that `is_global` passes in some Python versions, and Azure's host agent.
NOT_PUBLIC = [ip_network(net) for net in ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16", "2001::/23", "3fff::/20")]
ISATAP_MARKS = (b"\0\0\x5e\xfe", b"\2\0\x5e\xfe")


def is_public(address: str) -> bool:
    """An IPv6 address that carries an IPv4 one is judged by what it carries."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if carried := ip.ipv4_mapped or ip.sixtofour or (IPv4Address(ip.packed[12:]) if ip in NAT64 else None):
            return is_public(str(carried))
        if ip not in GLOBAL_UNICAST or ip.packed[8:12] in ISATAP_MARKS:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in NOT_PUBLIC)


def checked_host_rule(rule: str) -> str:
    _parsed_rule(rule)
    return rule


class HostList:
    """Matches a URL's host as written. A name that merely resolves to a listed address is not listed."""

    def __init__(self, rules: Iterable[str]) -> None:
        parsed = [_parsed_rule(rule) for rule in rules]
        self._names = {rule for rule in parsed if isinstance(rule, tuple)}
        self._networks = [rule for rule in parsed if not isinstance(rule, tuple)]

    def has(self, host: str, port: int | None) -> bool:
        if (host, None) in self._names or (host, port) in self._names:
            return True
        with suppress(ValueError):
            return any(ip_address(host) in network for network in self._networks)
        return False


def _parsed_rule(rule: str) -> IPv4Network | IPv6Network | tuple[str, int | None]:
    with suppress(ValueError):
        return ip_network(rule)
    if any(mark in rule for mark in "/@*?#") or not ada_url.check_url(f"http://{rule}"):
        raise ValueError("write a host name, name:port, an address, or a network such as 10.0.0.0/8")
    port = rule.rpartition(":")[2] if ":" in rule else ""
    return ada_url.URL(f"http://{rule}").hostname.strip("[]"), int(port) if port.isdigit() else None
