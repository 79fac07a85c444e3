from langgraph.graph import END, START, StateGraph
from langgraph.types import Command
from pydantic import BaseModel
from questions import asker
from world import State, did, line, seen, side_by_side, step


def read_resume_data(state, config):
    if seen("broken"):
        raise RuntimeError("Broken")
    did(["resume_data", config["configurable"].get("resume_data")])


plain = line(step("a"), step("b"))
before = line(step("a"), step("b"), interrupt_before=["b"])
after = line(step("a"), step("b"), interrupt_after=["a"])
both = line(step("a"), step("b"), interrupt_after=["a"], interrupt_before=["b"])
after_last = line(step("a"), interrupt_after=["a"])
in_subgraph = line(("sub", before), step("z"))
around_subgraph = line(("sub", plain))
beside_question = side_by_side(("sub", before), asker("q"))
with_data = line(
    step("a"),
    ("b", read_resume_data),
    ("c", read_resume_data),
    asker("q"),
    ("d", read_resume_data),
    interrupt_before=["b"],
)


def fail_once(state):
    if not seen("fixed"):
        raise RuntimeError("Broken")


beside_failure = side_by_side(("sub", line(step("b"), interrupt_before=["b"])), ("other", line(step("x"), fail_once)))

routed = StateGraph(State).add_node("route", lambda state: Command(goto="left")).add_edge(START, "route")
routed = routed.add_node(step("left")).add_node(step("right")).compile(interrupt_after=["route"])


class Typed(BaseModel):
    amount: int = 1


typed_state = (
    StateGraph(Typed).add_node("pay", lambda state: did(state.amount)).add_edge(START, "pay").add_edge("pay", END)
)
typed_state = typed_state.compile(interrupt_before=["pay"])

typed_last = line(("pay", lambda state: None), state=Typed, interrupt_after=["pay"])
plain_dict = line(("a", lambda state: {"x": 1, "y": 2}), ("b", lambda state: state), state=dict, interrupt_before=["b"])
