"""The process that creates and runs the private PostgreSQL. It uses only the standard library, and so starts at once.

With no argument it installs PostgreSQL's programs if they are missing, for the Makefile.
"""

import fcntl
import functools
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

OLDEST = 15
PORT = 5432
USERS_LOCK, KEEPER_LOCK, SOCKET_LINK, LOG = "users.lock", "keeper.lock", "socket", "log"

INSTALLERS = {
    "apt-get": "apt-get update && {sudo}apt-get install -y postgresql",
    "dnf": "dnf install -y postgresql-server",
    "pacman": "pacman -S --noconfirm postgresql",
    "apk": "apk add postgresql",
}


def install_command() -> str:
    sudo = "" if os.geteuid() == 0 else "sudo "
    commands = (sudo + command.format(sudo=sudo) for manager, command in INSTALLERS.items() if shutil.which(manager))
    return next(commands, "brew install postgresql@17")


def advice() -> str:
    return (
        f"PostgreSQL {OLDEST} or newer is not installed. Run `{install_command()}`. Without root, put the programs "
        "of `conda install -c conda-forge postgresql` on the PATH, or set HITL_DATABASE_URL to a server of your own."
    )


@functools.cache
def programs(version: int | None = None) -> Path | None:
    """The folder of PostgreSQL's programs: of that major version, or else of any that is new enough."""
    for folder in _candidates():
        if (folder / "initdb").exists() and (folder / "postgres").exists():
            banner = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True).stdout
            major = int(match[1]) if (match := re.search(r"\) (\d+)", banner)) else 0
            if major == version or (version is None and major >= OLDEST):
                return folder
    return None


def _candidates() -> Iterator[Path]:
    if found := shutil.which("postgres"):
        yield Path(found).resolve().parent
    if found := shutil.which("pg_config"):
        yield Path(subprocess.run([found, "--bindir"], capture_output=True, text=True).stdout.strip())
    for pattern in ("usr/lib/postgresql/*", "usr/pgsql-*", "opt/homebrew/opt/postgresql*", "usr/local/opt/postgresql*"):
        yield from sorted(Path("/").glob(f"{pattern}/bin"), reverse=True)


def try_lock(file: IO[str], kind: int = fcntl.LOCK_EX) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class Server:
    def __init__(self, home: Path) -> None:
        self.cluster = home / "cluster"
        self.cluster.mkdir(0o700, exist_ok=True)
        # A socket's path may be only about 100 bytes long, which the data folder cannot promise.
        self.sockets = Path(tempfile.mkdtemp(prefix="hitl-", dir="/tmp"))
        self.seen_as = str(self.cluster)
        self.launch: dict[str, Any] = {"cwd": "/"}
        if os.geteuid() == 0:
            self._drop_root()

    def _drop_root(self) -> None:
        """PostgreSQL refuses root, and another user cannot pass through /root. An open folder needs no passing."""
        accounts = {each.pw_name: each for each in pwd.getpwall()}
        account = accounts.get("postgres") or accounts["nobody"]
        if self.cluster.stat().st_uid != account.pw_uid:
            for path in (self.cluster, *self.cluster.rglob("*")):
                os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
        os.chown(self.sockets, account.pw_uid, account.pw_gid)
        folder = os.open(self.cluster, os.O_RDONLY)
        self.seen_as = f"/proc/self/fd/{folder}" if Path("/proc/self/fd").exists() else self.seen_as
        self.launch |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "pass_fds": [folder]}

    def create(self) -> None:
        """Under another name until it is whole, so that an interrupted start leaves nothing half made."""
        folder, draft = programs(), f"{self.seen_as}/draft"
        assert folder
        shutil.rmtree(self.cluster / "draft", ignore_errors=True)
        options = ["--username=hitl", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-instructions"]
        subprocess.run([folder / "initdb", "-D", draft, *options], check=True, **self.launch)
        single = [str(folder / "postgres"), "--single", "-D", draft, "postgres"]
        subprocess.run(single, input=b"CREATE DATABASE hitl\n", check=True, **self.launch)
        (self.cluster / "draft").rename(self.cluster / "data")

    def start(self) -> subprocess.Popen[bytes]:
        version = int((self.cluster / "data/PG_VERSION").read_text())
        folder = programs(version) or sys.exit(f"This data needs PostgreSQL {version}, which is not installed.")
        options = ["-k", str(self.sockets), "-p", str(PORT), "-c", "listen_addresses=", "-c", "log_checkpoints=off"]
        # A failed statement's text would put reviews' content into the log.
        options += ["-c", "log_min_error_statement=panic", "-c", "max_connections=200", "-c", "jit=off"]
        return subprocess.Popen([folder / "postgres", "-D", f"{self.seen_as}/data", *options], **self.launch)


def keep(home: Path) -> None:
    keeping, users = (home / KEEPER_LOCK).open("a"), (home / USERS_LOCK).open("a")
    if not try_lock(keeping):
        return
    unwanted = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: unwanted.set())

    def wait_for_users() -> None:
        fcntl.flock(users, fcntl.LOCK_EX)
        unwanted.set()

    threading.Thread(target=wait_for_users, daemon=True).start()
    server = Server(home)
    # If this process is killed, the server's copy of the lock stops a second one from being started over it.
    server.launch["pass_fds"] = [*server.launch.get("pass_fds", []), keeping.fileno()]
    try:
        if not (server.cluster / "data").exists():
            server.create()
        (home / SOCKET_LINK).unlink(missing_ok=True)
        (home / SOCKET_LINK).symlink_to(server.sockets)
        failures = 0
        while failures < 10 and not unwanted.is_set():
            process, since = server.start(), time.monotonic()
            while not unwanted.wait(0.3) and process.poll() is None:
                pass
            process.send_signal(signal.SIGINT)
            process.wait()
            failures = failures + 1 if time.monotonic() - since < 1 and process.returncode > 0 else 0
    finally:
        shutil.rmtree(server.sockets, ignore_errors=True)
    # At once, so that the lock is dropped by the process's end and not a moment before it.
    os._exit(0 if unwanted.is_set() else 1)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        keep(Path(sys.argv[1]))
    elif not os.environ.get("HITL_DATABASE_URL") and programs() is None:
        print(f"Installing PostgreSQL: {install_command()}", flush=True)
        sys.exit(subprocess.run(install_command(), shell=True).returncode and advice())
