"""The whole fault harness: `make faults`. It exits with 1 if anything was lost, repeated or misapplied."""

import argparse
import functools
import sys

from tests.faults import kills, soak, takeover
from tests.faults.shapes import SHAPES
from tests.support.console import HITL

PARTS = ["kills", "control", "soak", "takeover"]

parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--threads", type=int, default=2000, help="in the soak")
parser.add_argument("--seed", type=int, default=1)
options = parser.parse_args()
say, wrong, parts = functools.partial(print, flush=True), [], options.only or PARTS

if "kills" in parts:
    killed, faults = kills.run(report=say)
    say(f"Kills: {len(faults)} wrong of {killed}, over {len(SHAPES)} shapes")
    wrong += faults
if "control" in parts:
    killed, faults = kills.run(shapes=SHAPES[:4], plain=True, report=say)
    say(f"Control, with a plain resume: {len(faults)} wrong of {killed}", *faults[:1], sep="\n  ")
    wrong += [] if faults else ["The harness did not catch a plain resume."]
if "soak" in parts:
    thrown, faults = soak.run(threads=options.threads, seed=options.seed, report=say)
    say(f"Soak: {len(faults)} wrong, in {options.threads} threads under {thrown.total()} faults")
    wrong += faults
if "takeover" in parts:
    for fault, workers in [("kill", 1), ("kill", 2), ("suspend", 2)]:
        seconds = takeover.seconds_until_work_goes_on(fault, workers, HITL)
        say(f"Takeover after {fault}, of {workers} workers: {seconds:.1f} s")
sys.exit("\n".join(wrong) or 0)
