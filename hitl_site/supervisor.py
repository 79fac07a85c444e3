"""Running the web process and the workers together."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from types import TracebackType

SUPERVISED = "HITL_SUPERVISOR_PIPE"
STOP_SECONDS = 30


@dataclass
class Part:
    arguments: list[str]
    process: subprocess.Popen[bytes] | None = None
    started_at: float = float("-inf")


class Supervisor:
    def __init__(self, commands: list[list[str]], environment: dict[str, str], files: dict[str, list[int]]) -> None:
        """`files` are the open files that each command inherits."""
        self.files = files
        self.parts = [Part(arguments) for arguments in commands]
        # Nothing is ever written here. A part sees the pipe close if this process is killed.
        self.pipe, self._held_open = os.pipe()
        self.environment = os.environ | environment | {SUPERVISED: str(self.pipe)}
        self.signals = 0

    def __enter__(self) -> "Supervisor":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores it.
                signal.signal(number, self._count_signal)
        return self

    def _count_signal(self, *_: object) -> None:
        self.signals += 1

    def tend(self) -> bool:
        """Start each part that is not running, and wait a moment. False once it is time to stop."""
        for part in self.parts:
            if part.process and part.process.poll() is not None:
                print(
                    f"The {part.arguments[0]} process ended ({part.process.returncode}). Restarting.", file=sys.stderr
                )
                _kill_group(part.process)
                part.process = None
            if part.process is None and time.monotonic() - part.started_at > 2:
                part.started_at = time.monotonic()
                # -P keeps a user's own `reviews` folder, in the current one, from shadowing ours.
                part.process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "hitl_site", *part.arguments],
                    env=self.environment,
                    stdin=subprocess.DEVNULL,
                    pass_fds=[self.pipe, *self.files.get(part.arguments[0], [])],
                    process_group=0,
                )
        time.sleep(0.1)
        return not self.signals

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        processes = [part.process for part in self.parts if part.process]
        for process in processes:
            process.terminate()
        deadline, patience = time.monotonic() + STOP_SECONDS, max(self.signals, 1)
        while any(each.poll() is None for each in processes):
            if time.monotonic() > deadline or self.signals > patience:
                break
            time.sleep(0.02)
        for process in processes:
            _kill_group(process)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    """A part, and whatever its graphs have started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def end_with_supervisor() -> None:
    """In a part: stop, as on SIGTERM, if the supervisor dies without a word."""

    def watch(pipe: int) -> None:
        os.read(pipe, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    if pipe := os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, args=[int(pipe)], daemon=True).start()
