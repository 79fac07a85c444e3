"""SIGKILL a worker before and after every commit of every shape, one trial for each."""

import random
import sys

from tests.faults.shapes import SHAPES, difference, drive
from tests.support import site
from tests.support.console import Case, eventually

NEVER = 10**6


def run(*, shapes=SHAPES, sample=None, seed=1, plain=False, first=1, enough=None, report=lambda line: None):
    """How many workers were killed, and the trials that went wrong.

    `sample` is how many points of a shape to try, `first` where they begin, and `enough` how many faults to stop at.
    """
    chance, killed, faults = random.Random(seed), 0, []
    with site.fresh_console() as console:
        fuse, api = console.folder / "fuse", console.api("root")
        fuse.write_text(str(NEVER))
        console.spawn("web", "--port", str(console.port))
        console.spawn(*["plain"] * plain, program=[sys.executable, "-m", "tests.faults.mortal"])
        eventually(console.is_ready, 90)

        def send(method, path, body=None, key=None):
            return api.ok(method, path, body, wait=10)

        def trial(shape, point):
            fuse.write_text(str(point))
            outcome = drive(shape, send, Case(console), seconds=30)
            eventually(lambda: not console.sql("SELECT FROM procrastinate_jobs"))
            return outcome, int(fuse.read_text())

        for shape in shapes:
            expected, left = trial(shape, NEVER)
            assert expected["status"] == ("completed", None), expected
            points = range(first, NEVER - left + 1)
            before = killed, len(faults)
            for point in chance.sample(points, sample) if sample else points:
                outcome, left = trial(shape, point)
                killed += left <= 0  # Writes may share a commit, so a run can have a few points fewer than another.
                if wrong := difference(outcome, expected):
                    faults.append(f"{shape.pipeline}, killed at point {point}: {wrong}")
                if len(faults) == enough:
                    return killed, faults
            report(f"  {shape.pipeline}: {killed - before[0]} kills, {len(faults) - before[1]} wrong")
    return killed, faults
