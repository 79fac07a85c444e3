"""Graphs whose questions, code or surroundings change while they are paused."""

import asyncio
import concurrent.futures
import os
import signal
import sys
import time

import psycopg
from langgraph.func import task
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from questions import asker
from world import State, block_until, did, line, seen, side_by_side, step, wait_until

from reviews.steps import Branches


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


_asks_its_caller = line(("ask", lambda state: {"results": interrupt(f"Pay {state['value']}?")}))


async def call_both(state):
    async def call(to):
        await asyncio.sleep(0.05 * (seen("late") == to))
        if seen("absent") == to:
            return None
        stamp = {"items": [time.time()]} if seen("stamped") else {}
        return [to, (await _asks_its_caller.ainvoke({"value": to, **stamp}))["results"]]

    outcomes = await asyncio.gather(call("A"), call("B"), return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, Exception):
            raise outcome
    return {"results": outcomes}


swapped_subgraphs = line(call_both)
changing_input = line(("call", lambda state: _asks_its_caller.invoke({"value": "A", "items": [time.time()]})))


def fail_before_asking(state):
    if seen("broken"):
        raise RuntimeError("The look-up broke")
    return {"results": interrupt("Go on?")}


handled_too_early = StateGraph(State).add_node(fail_before_asking, error_handler=lambda state: did("handled"))
handled_too_early.add_edge(START, "fail_before_asking")


def renamable_join(config):
    return side_by_side(asker("q"), step(seen("name", "old", config)), join=step("join"))


def changing_branches(config):
    graphs = {
        name: line(("say", lambda state, name=name: {"results": interrupt(name)}))
        for name in seen("names", "ab", config)
    }
    return line(Branches("each", graphs, into="results"))


async def cut_connections(state):
    """End all the console's sessions, once."""
    await wait_until("go")
    is_first = not seen("effects")
    did("ran")
    if is_first:
        with psycopg.connect(**state["value"], autocommit=True) as connection:
            others = "datname = current_database() AND pid <> pg_backend_pid()"
            connection.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        raise psycopg.OperationalError("As the store would now raise")


outage = line(cut_connections)


@task
def _second_opinion():
    return interrupt("Agreed?")


def _pay_beside_a_task(state):
    opinion = _second_opinion()
    concurrent.futures.wait([opinion])
    return {"results": [interrupt(f"Pay {seen('amount', 100)}?"), opinion.result()]}


beside_a_task = line(("pay", _pay_beside_a_task))
