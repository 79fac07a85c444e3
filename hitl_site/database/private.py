"""Using the private PostgreSQL. Any number of processes share it, and it stops when the last of them ends.

Each user holds a shared lock on one file. The keeper, a process that runs the server, waits to lock that file
exclusively. The kernel drops the lock of a user that is killed, so no server is ever left behind.
"""

import atexit
import contextlib
import fcntl
import functools
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import IO, Any

import psycopg
from django.core.exceptions import ImproperlyConfigured

from hitl_site.database import keeper

START_SECONDS = 120

_attaching = threading.Lock()


def attach(data_dir: Path) -> dict[str, Any]:
    """The parameters that connect to the server, which runs from now until this process ends."""
    with _attaching:
        return _attach(data_dir / "postgres")


@functools.cache
def _attach(home: Path) -> dict[str, Any]:
    if keeper.programs() is None:
        raise ImproperlyConfigured(keeper.advice())
    home.mkdir(0o700, parents=True, exist_ok=True)
    membership = (home / keeper.USERS_LOCK).open("a")
    fcntl.flock(membership, fcntl.LOCK_SH)
    atexit.register(_leave, home, membership)
    started: subprocess.Popen[bytes] | None = None
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline and (started is None or started.poll() in (None, 0)):
        with contextlib.suppress(FileNotFoundError, psycopg.OperationalError):
            return _connect(home)
        if (started is None or started.returncode == 0) and not _is_kept(home):
            with (home / keeper.LOG).open("a") as log:
                # In a session of its own, so that Ctrl-C reaches its users first.
                started = subprocess.Popen(
                    [sys.executable, "-I", keeper.__file__, home],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    env={name: value for name, value in os.environ.items() if not name.startswith(("PG", "HITL_"))},
                )
        time.sleep(0.03)
    last_words = "\n".join((home / keeper.LOG).read_text(errors="replace").splitlines()[-5:])
    raise ImproperlyConfigured(f"The private PostgreSQL in {home} did not start:\n{last_words}")


def dedicate(data_dir: Path, config: Path) -> None:
    """To one project, until this process ends. Two that share the default folder would take each other's threads."""
    lock = (data_dir / "postgres/project.lock").open("a+")
    atexit.register(lock.close)
    if keeper.try_lock(lock):
        lock.truncate(0)
        print(config.resolve(), end="", file=lock, flush=True)
    fcntl.flock(lock, fcntl.LOCK_SH)
    lock.seek(0)
    if (served := lock.read()) != str(config.resolve()):
        raise ImproperlyConfigured(
            f"{served} is being served from {data_dir}. Stop it, or give this project its own HITL_DATA_DIR."
        )


def _connect(home: Path) -> dict[str, Any]:
    params: dict[str, Any] = {"host": str((home / keeper.SOCKET_LINK).readlink()), "port": keeper.PORT, "user": "hitl"}
    psycopg.connect(**params, dbname="hitl").close()
    return params


def _is_kept(home: Path) -> bool:
    with (home / keeper.KEEPER_LOCK).open("a") as lock:
        return not keeper.try_lock(lock)


def _leave(home: Path, membership: IO[str]) -> None:
    """If this is the last user, wait for the server to stop, so that the command's end means what it says."""
    membership.close()
    deadline = time.monotonic() + 30
    with contextlib.suppress(FileNotFoundError):
        while time.monotonic() < deadline and _is_kept(home) and not _has_users(home):
            time.sleep(0.02)


def _has_users(home: Path) -> bool:
    with (home / keeper.USERS_LOCK).open("a") as lock:
        # A shared lock is refused only while the keeper holds the file, which it does to stop the server.
        return not keeper.try_lock(lock) and keeper.try_lock(lock, fcntl.LOCK_SH)
