"""A real worker that kills itself at a chosen point, and is forked anew each time, which saves importing it again.

The file `fuse` in $WORLD holds how many more points to pass. There is one before and one after each commit of
checkpoints and each of the worker's own transactions.
"""

import contextlib
import functools
import os
import signal
import sys
import threading
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "hitl_site.settings"
django.setup()

from django.conf import settings  # noqa: E402

from reviews.actions import runs  # noqa: E402
from reviews.engine import hooks, loading, worker  # noqa: E402
from reviews.engine.project import read_project  # noqa: E402
from reviews.engine.session import Session  # noqa: E402
from tests.faults import plain_resume  # noqa: E402
from tests.faults.shapes import SHAPES  # noqa: E402

FUSE = Path(os.environ["WORLD"], "fuse")
burning = threading.Lock()


def point():
    with burning:
        left = int(FUSE.read_text()) - 1
        FUSE.write_text(str(left))
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)


def between_points(function, *args):
    point()
    result = function(*args)
    point()
    return result


async def commit(session, writes, real=Session._commit):
    point()
    await real(session, writes)
    point()


def main():
    project = read_project(settings.GRAPHS_CONFIG)
    for name in project.graphs.keys() - {shape.pipeline for shape in SHAPES}:
        del project.graphs[name]
    if "plain" in sys.argv:
        plain_resume.install()
    hooks.install()
    loading.enter(project)
    loading.load(project)
    Session._commit = commit
    runs.begin, runs.report = (functools.partial(between_points, each) for each in (runs.begin, runs.report))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    while child := os.fork():
        try:
            os.waitpid(child, 0)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(child, signal.SIGKILL)
    worker.main(project)


if __name__ == "__main__":
    main()
