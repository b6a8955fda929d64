"""A real S3 server on loopback: Ceph's gateway, over one monitor and one store that lives in memory.

Import the fixtures by name, or list this module in `pytest_plugins`. `python tests/support/s3.py` serves by hand.
"""

import base64
import hmac
import http.client
import os
import re
import secrets
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import contextmanager, suppress
from email.utils import formatdate
from pathlib import Path
from uuid import uuid4

import pytest

from support.ports import free_port

PROGRAMS = ("monmaptool", "ceph", "ceph-authtool", "ceph-mon", "ceph-osd", "radosgw", "radosgw-admin")
BUCKET = "lakes"
# There is no manager daemon, which is where Ceph's telemetry would run.
CONFIG = """
[global]
fsid = {fsid}
mon host = v2:127.0.0.1:{monitor_port}
public network = 127.0.0.0/8
keyring = {folder}/keyring
run dir = {folder}
admin socket =
crash dir = {folder}
log file = {folder}/$name.log
mon cluster log file = {folder}/cluster.log
mon data = {folder}/mon
mon data avail crit = 0
paxos propose interval = 0.01
paxos min wait = 0.01
osd data = {folder}/osd
osd objectstore = memstore
memstore device bytes = 4294967296
osd pool default size = 1
osd pool default pg num = 1
osd pool default pgp num = 1
osd crush chooseleaf type = 0
osd class update on start = false
[osd]
public addr = 127.0.0.1
cluster addr = 127.0.0.1
[client]
rgw data = {folder}
rgw frontends = beast endpoint=127.0.0.1:{port} tcp_nodelay=1
rgw enable apis = s3
rgw thread pool size = 16
rgw override bucket index max shards = 1
rgw enable gc threads = false
rgw enable lc threads = false
rgw enable quota threads = false
rgw run sync thread = false
rgw dynamic resharding = false
"""


class S3Server:
    def __init__(self, folder):
        self._folder, self._daemons, self._gateway = folder, [], None
        self.port, self.access_key, self.secret_key = free_port(), secrets.token_hex(10), secrets.token_hex(20)

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            # Even a client that ignored the keys would ask only this server.
            "AWS_METADATA_ENDPOINT": f"http://127.0.0.1:{self.port}",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://127.0.0.1:{self.port}",
        }

    def new_url(self):
        return f"s3://{BUCKET}/{uuid4().hex[:8]}/lake"

    @contextmanager
    def in_use(self):
        """This process and its children know of no other server or keys."""
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("AWS_")]:
                patch.delenv(name)
            for name, value in self.environment.items():
                patch.setenv(name, value)
            yield self

    def stop(self):
        """Kills the gateway. What it has acknowledged is kept."""
        if self._gateway:
            self._gateway.kill()
            self._gateway.wait()
            self._gateway = None

    def start(self):
        self._gateway = self._gateway or self._spawn("radosgw", "-n", "client.gateway")
        deadline = time.monotonic() + 120
        while self._gateway.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                if self._request("GET", "/") == 200:
                    return
            time.sleep(0.05)
        raise RuntimeError(f"The gateway did not start:\n{(self._folder / 'client.gateway.log').read_text()[-2000:]}")

    @contextmanager
    def outage(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def counting(self):
        """Yields a Counter, which afterwards holds the requests by method and address."""
        counts, start = Counter(), len(self._log_so_far())
        yield counts
        counts.update(re.findall(r'beast: .* "([A-Z]+) /(?!marker-)(\S+) HTTP', self._log_so_far()[start:]))

    def _log_so_far(self):
        """The log is written late, so a request of our own marks its end."""
        self._request("HEAD", marker := f"/marker-{uuid4().hex}")
        while f"HEAD {marker}" not in (log := (self._folder / "client.gateway.log").read_text()):
            time.sleep(0.02)
        return log

    def _create(self):
        folder, fsid, monitor_port = self._folder, str(uuid4()), free_port()
        config = CONFIG.format(folder=folder, fsid=fsid, monitor_port=monitor_port, port=self.port)
        (folder / "ceph.conf").write_text(config)
        rights = [word for daemon in ("mon", "osd") for word in ("--cap", daemon, "allow *")]
        (folder / "keyring").touch()
        for name in ("mon.", "osd.0", "client.admin", "client.gateway"):
            subprocess.run(["ceph-authtool", folder / "keyring", "--gen-key", "-n", name, *rights], check=True)
        (folder / "osd").mkdir()
        monitor = ("--addv", "a", f"[v2:127.0.0.1:{monitor_port}]")
        self._run("monmaptool", "--create", "--fsid", fsid, *monitor, folder / "monmap")
        self._run("ceph-mon", "-i", "a", "--mkfs", "--monmap", folder / "monmap")
        self._daemons.append(self._spawn("ceph-mon", "-i", "a"))
        self._run("ceph", "osd", "new", osd := str(uuid4()))
        self._run("ceph-osd", "-i", "0", "--mkfs", "--osd-uuid", osd)
        self._daemons.append(self._spawn("ceph-osd", "-i", "0"))
        keys = (f"--access-key={self.access_key}", f"--secret-key={self.secret_key}")
        self._run("radosgw-admin", "user", "create", "--uid=tests", "--display-name=Tests", *keys)
        self.start()
        assert self._request("PUT", f"/{BUCKET}") == 200

    def _end(self):
        self.stop()
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()

    def _run(self, program, *arguments):
        command = [program, "-c", self._folder / "ceph.conf", *arguments]
        finished = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        assert finished.returncode == 0, finished.stderr

    def _spawn(self, program, *arguments):
        command = [program, "-c", self._folder / "ceph.conf", "-f", *arguments]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def _request(self, method, path):
        """Signed the old way, which takes two lines. The object clients cannot create a bucket."""
        now = formatdate(usegmt=True)
        signature = hmac.digest(self.secret_key.encode(), f"{method}\n\n\n{now}\n{path}".encode(), "sha1")
        headers = {"Date": now, "Authorization": f"AWS {self.access_key}:{base64.b64encode(signature).decode()}"}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request(method, path, headers=headers)
            return connection.getresponse().status
        finally:
            connection.close()


@contextmanager
def serving():
    with tempfile.TemporaryDirectory(prefix="s3") as folder:
        server = S3Server(Path(folder))
        try:
            server._create()
            yield server
        finally:
            server._end()


@pytest.fixture(scope="session")
def s3_server():
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        pytest.skip(f"needs Ceph's {missing[0]}, from the packages ceph-mon, ceph-osd and radosgw")
    with serving() as server:
        yield server


@pytest.fixture
def s3(s3_server):
    """The server, with the AWS_* environment leading to it. `s3.new_url()` is the address of an unused lake."""
    with s3_server.in_use():
        yield s3_server


if __name__ == "__main__":
    with serving() as own, suppress(KeyboardInterrupt):
        print(
            *(f"export {name}={value}" for name, value in own.environment.items()),
            f"# s3://{BUCKET}",
            sep="\n",
            flush=True,
        )
        time.sleep(86_400)
