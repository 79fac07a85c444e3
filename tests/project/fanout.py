from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt
from questions import Customer, asker
from world import State, block_until, did, line, seen, side_by_side, step, wait_until

from reviews.steps import Branches


def counted(name):
    def node(state):
        did(f"{name} ran")
        return {"log": [[name, interrupt(f"{name}?")]]}

    node.__name__ = name
    return node


async def slow(state):
    did("slow began")
    await wait_until("go")
    did("slow ended")
    return {"log": ["slow"]}


def slow_sync(state):
    did("slow began")
    block_until("go")
    did("slow ended")
    return {"log": ["slow"]}


def spin(state):
    return Command(goto="spin")


parallel = side_by_side(counted("a"), counted("b"), step("c"), join=step("join"))
beside_slow = side_by_side(asker("q"), slow)
beside_slow_subgraph = side_by_side(("asks", line(asker("q"))), ("works", line(slow, step("after"))))
beside_slow_sync = side_by_side(asker("q"), ("works", lambda state: line(slow_sync, step("after")).invoke({})))
subgraphs = side_by_side(("asks", line(asker("q"))), ("works", line(step("x"), step("y"))), join=step("join"))
only_slow = line(step("first"), slow, step("last"))
only_slow_sync = line(slow_sync, step("last"))
endless = line(spin)
endless_subgraph = line(("sub", endless))

sends = StateGraph(State).add_node("check", lambda item: {"log": [[item, interrupt(f"{item}?")]]})
sends.add_conditional_edges(START, lambda state: [Send("check", item) for item in state["items"]], ["check"])

held = (
    StateGraph(State)
    .add_sequence([step("x"), step("y")])
    .add_node(asker("q"))
    .add_edge(START, "x")
    .add_edge(START, "q")
)

leftovers = StateGraph(State).add_node(asker("q")).add_node(step("x")).add_node(step("z"))
leftovers.add_node(step("deferred"), defer=True).add_node(step("join")).add_edge(["x", "z"], "join").add_edge(
    "x", "deferred"
)
leftovers.add_edge("x", "q").add_conditional_edges(START, lambda state: state["value"], ["x", "z"])


def join(state):
    did("join")


def fragile(state):
    if not seen("fixed"):
        raise RuntimeError("Broken")
    return {"value": "mended"}


def named(**branches):
    return line(Branches("checks", branches, into="results"), join)


def per_item(graph):
    return line(Branches("per_item", graph, each="items", into="results"), join)


item = line(("decide", lambda state: {"results": interrupt(f"{state['value']}?")}))
branches = named(legal=line(asker("legal")), finance=line(asker("finance"), step("booked")))
branches_slow = named(asks=line(asker("q")), works=line(slow))
branches_looping = named(asks=line(asker("q")), loops=endless)
branches_fragile = named(fine=line(step("x")), fragile=line(fragile))
items = per_item(item)
items_quick = per_item(line(("double", lambda state: {"results": state["value"] * 2})))
branches_nested = line(("sub", named(group=items)))
branches_typed = line(
    ("make", lambda state: {"value": Customer(name="Zoë")}),
    Branches(
        "checks",
        {"one": line(("greet", lambda state: {"items": [Customer(name=state["value"].name * 2)]}))},
        into="results",
    ),
    ("read", lambda state: {"log": [repr(state["results"]["one"]["items"][0])]}),
)


async def ask_then_work(state):
    interrupt("Go on?")
    return await slow(state)


slow_after_answer = line(ask_then_work)


class Output(TypedDict):
    results: int


_private = StateGraph(State, output_schema=Output).add_node("work", lambda state: {"results": 1, "value": "private"})
branches_output = named(one=_private.add_edge(START, "work"))
