"""How long work stands still when its worker is killed or frozen."""

import time

import psutil

from tests.support import site
from tests.support.console import Case, eventually


def seconds_until_work_goes_on(fault, workers, program=None):
    with site.fresh_console(program=program) as console:
        console.serve(workers)
        eventually(lambda: len(console.sql("SELECT FROM procrastinate_workers")) == workers, 60)
        case = Case(console)
        thread = case.start("tells_its_worker", wait=0)
        (pid,) = eventually(lambda: case.effects)
        victim = psutil.Process(pid)
        getattr(victim, fault)()
        began = time.monotonic()
        eventually(lambda: len(case.effects) == 2, 60)
        seconds = time.monotonic() - began
        case.set("go")
        if fault == "suspend":
            victim.resume()
        # The frozen worker wakes to finish its node too. Its result must go nowhere.
        assert console.api("root").thread(thread)["state"]["log"] == [case.effects[1]]
        eventually(lambda: len(console.sql("SELECT FROM procrastinate_workers")) == workers, 60)
        assert console.sql("SELECT count(*) FROM checkpoints WHERE thread_id = %s", thread["id"]) == [(3,)]
        return seconds
