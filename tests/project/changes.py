"""Graphs whose questions, code or surroundings change while they are paused."""

import asyncio
import os
import signal
import sys
import time

from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from questions import asker
from world import State, block_until, did, line, seen, side_by_side, step, wait_until


def pay(state):
    amount = seen("amount", 100)
    if interrupt({"question": "Pay?", "amount": amount, "at": seen("at", "09:00")}):
        did(amount)


def pay_twice_asked(state):
    amount = seen("amount", 100)
    interrupt(f"Pay {amount}?")
    interrupt("Are you sure?")
    did(amount)


async def pay_both(state):
    async def pay_one(to):
        await asyncio.sleep(0.03 * (seen("late", "B") == to))
        interrupt(f"Pay {to}?")
        did(to)

    for outcome in await asyncio.gather(pay_one("A"), pay_one("B"), return_exceptions=True):
        if outcome:
            raise outcome


def maybe_ask(state):
    return {"results": "skipped" if seen("skip") else interrupt("Go on?")}


recomputed = line(pay)
recomputed_twice = line(pay_twice_asked)
swapped = line(pay_both)
skipping = line(maybe_ask, step("pay"))
skipping_handled = StateGraph(State).add_node(maybe_ask, error_handler=lambda state: did("handled"))
skipping_handled.add_edge(START, "maybe_ask")


def renamable(config):
    return line((seen("name", "old", config), asker("q")), step("after"))


def renamable_inside(config):
    return line(("sub", renamable(config)), step("outside"))


def renamable_gate(config):
    name = seen("name", "old", config)
    return line(step("a"), step(name), interrupt_before=[name])


def divide(state):
    return {"results": 100 // interrupt("By how many?")}


def route(state):
    if not seen("fixed"):
        raise RuntimeError("The router broke")
    return "next"


async def fail_late(state):
    await asyncio.sleep(0.05)
    if not seen("fixed"):
        raise RuntimeError("The sibling broke")


breakable = line(divide)
bad_router = StateGraph(State).add_node(asker("q")).add_node(step("next")).add_edge(START, "q")
bad_router = bad_router.add_conditional_edges("q", route, ["next", END]).compile()
bad_router_inside = line(("sub", bad_router))
bad_sibling = side_by_side(asker("q"), fail_late)
exiting = line(("quit", lambda state: sys.exit(3)))


def kill_worker(state):
    block_until("go")
    did("killing")
    time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGKILL)


async def block_loop(state):
    did("began")
    block_until("go")


poison = line(kill_worker)
blocking = line(block_loop)


def pay_or_break(state):
    amount = seen("amount", 100)
    answer = interrupt(f"Pay {amount}?")
    if seen("broken"):
        raise RuntimeError("Broken")
    if answer:
        did(amount)


fragile_payment = line(pay_or_break)


async def tell(state):
    did(os.getpid())
    await wait_until("go")
    return {"log": [os.getpid()]}


tells_its_worker = line(tell)
