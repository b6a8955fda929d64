"""Ports for other people's servers, which cannot be asked to choose one."""

import secrets
import socket
from contextlib import suppress


def free_port():
    """Below those that the system hands out, so that another test cannot be given it before its server binds it."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := 20_000 + secrets.randbelow(12_000))):
            return port
