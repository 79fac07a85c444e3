import dataclasses
import datetime
import decimal
import uuid
from typing import Any

from langchain_core.messages import HumanMessage
from langgraph.errors import GraphInterrupt
from langgraph.func import entrypoint, task
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Interrupt, RetryPolicy, interrupt
from pydantic import BaseModel, Field, field_validator
from world import State, did, line, seen, step

from reviews.steps import InterruptStep, ask


def asker(name):
    def node(state):
        answer = interrupt(f"{name}?")
        did([name, answer])
        return {"log": [[name, answer]]}

    node.__name__ = name
    return node


def confirm(state):
    return {"results": interrupt(state.get("value", "Go on?"))}


async def aconfirm(state):
    return confirm(state)


def thrice(state):
    return {"log": [interrupt("Same?") for _ in range(3)]}


def act_between(state):
    first = interrupt("First?")
    did("first")
    return {"log": [first, interrupt("Second?")]}


def age(state):
    prompt = "Age?"
    while not isinstance(answer := interrupt(prompt), int):
        prompt = f"{answer!r} is not a number. Age?"
    return {"value": answer}


def again(state):
    answer = interrupt("Again?")
    return Command(update={"log": [answer]}, goto="again" if answer else END)


simple = line(step("prepare"), confirm, step("finish"))
simple_async = line(aconfirm)
successive = line(asker("a"), asker("b"))
identical = line(thrice)
acts_between = line(act_between)
validation = line(age)
revisit = line(again)
nested = line(("outer", line(("middle", line(asker("inner"))))))

_unsaved = line(asker("a"), asker("b"), checkpointer=False)
_remembering = line(asker("inner"), checkpointer=True)
_plain = line(asker("inner"))
unsaved_subgraph = line(("sub", _unsaved))
unsaved_subgraph_sync = line(("sub", lambda state: _unsaved.invoke(state)))
remembering_subgraph = line(("sub", lambda state: {"results": _remembering.invoke({})["log"]}))
two_calls = line(("calls", lambda state: {"results": [_plain.invoke({})["log"], _plain.invoke({})["log"]]}))


@task
def check(item):
    answer = interrupt(f"{item}?")
    did([item, answer])
    return answer


@entrypoint()
def functional(items):
    answers = [future.result() for future in [check(item) for item in items]]
    return {"answers": answers, "last": interrupt("Done?")}


@task
async def acheck(item):
    return interrupt(f"{item}?")


@entrypoint()
async def functional_async(items):
    return [await acheck(item) for item in items]


class Customer(BaseModel):
    name: str


class Opaque:
    def __init__(self):
        self.size = 3


def exotic_payload(state):
    payload = {
        "model": Customer(name="Zoë"),
        "message": HumanMessage("Hello"),
        "date": datetime.date(2030, 1, 2),
        "decimal": decimal.Decimal("19.90"),
        "bytes": b"\xff\x00",
        "nan": float("nan"),
        "nul": "a\x00b",
        "surrogate": "\ud800",
        "huge": 2**80,
        "set": {"b", "a"},
        "tuple": (1, 2),
        "uuid": uuid.UUID(int=1),
        "object": Opaque(),
        7: "number key",
        "title": "Odd\x00 things",
    }
    return {"results": interrupt(payload)}


exotic = line(exotic_payload)
awkward_state = line(
    ("write", lambda state: {"value": "a\x00b", "results": float("nan")}),
    ("ask", lambda state: {"log": [interrupt("Go on?"), state["value"], repr(state["results"])]}),
)
unstorable_state = line(("write", lambda state: {"value": 2**80}))


class Refund(BaseModel):
    amount: int = Field(gt=0)
    note: str = ""

    @field_validator("amount")
    @classmethod
    def not_unlucky(cls, amount):
        if amount == 13:
            raise ValueError("13 is unlucky")
        return amount


def pay(state):
    answer = ask(
        "Refund?", {"amount": seen("amount", 120)}, description="**Why**", schema=Refund, show={"amount": "money:EUR"}
    )
    did(["key", answer.key])
    if seen("broken"):
        raise RuntimeError("The bank is down")
    return {"results": dataclasses.asdict(answer)}


typed = line(("form", lambda state: {"results": repr(interrupt("How much?", response_schema=Refund))}))
yes_or_no = line(("form", lambda state: {"results": interrupt("Sure?", response_schema=bool)}))
given_schema = line(("form", lambda state: {"results": interrupt("Which?", response_schema=state["value"])}))
approval = line(pay)

interrupt_steps = line(
    InterruptStep("one", "Name?", "value"),
    InterruptStep("keys", {"question": "Details?"}, ["items", "results"]),
    InterruptStep("none", error_handler=lambda error: {"log": ["swallowed"]}),
)


def flaky(state, runtime):
    answer = interrupt("Go on?")
    did(answer)
    if runtime.execution_info.node_attempt == 1:
        raise ConnectionError
    return {"results": answer}


retried = StateGraph(State).add_node(flaky, retry_policy=RetryPolicy(initial_interval=0.01, jitter=False))
retried.add_edge(START, "flaky")


def swallow(state):
    try:
        interrupt("Pay?")
    except Exception:
        did("caught")


def raise_own(state):
    raise GraphInterrupt([Interrupt("Go on?")])


swallowing = line(swallow, step("pay"))
unanswerable = line(raise_own)


@dataclasses.dataclass
class Context:
    tenant: str


def use_context(state, config, runtime: Runtime[Context]):
    did([runtime.context.tenant, config["configurable"]["api_key"]])
    interrupt("Go on?")


with_context = StateGraph(State, context_schema=Context).add_node(use_context).add_edge(START, "use_context")


class Order(BaseModel):
    amount: int = Field(gt=0)
    customer: Customer
    tags: list[str] = []
    code: int = 0
    extra: Any = None

    @field_validator("code", mode="before")
    @classmethod
    def from_words(cls, code):
        return 7 if code == "seven" else code


@dataclasses.dataclass
class Ticket:
    number: int
    note: str = ""


model_state = line(
    ("keep", lambda state: {"extra": [Customer(name="Kept"), Ticket(1)]}),
    ("ask", lambda state: {"tags": [str(interrupt("Go on?")), *map(repr, state.extra)]}),
    state=Order,
)
dataclass_state = line(("note", lambda state: {"note": "seen"}), state=Ticket)

asks_in_router = (
    StateGraph(State).add_node(step("a")).add_conditional_edges(START, lambda state: interrupt("Where?"), ["a"])
)
