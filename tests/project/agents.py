import asyncio
import time

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import MessagesState
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt
from world import did, line, seen

from reviews.demo.scripted import ScriptedModel


@tool
def pay(to: str, amount: int) -> str:
    """Pay someone."""
    did(["pay", to, amount])
    return f"paid {to} {amount}"


@tool
def wipe(table: str) -> str:
    """Empty a table."""
    did(["wipe", table])
    return f"wiped {table}"


def calls(*wanted):
    tool_calls = [{"name": name, "args": args, "id": f"call-{at}"} for at, (name, args) in enumerate(wanted)]
    return AIMessage("", tool_calls=tool_calls)


def script(messages):
    if isinstance(messages[-1], ToolMessage):
        return AIMessage(" | ".join(sorted(each.text for each in messages if isinstance(each, ToolMessage))))
    return calls(("pay", {"to": "A", "amount": 100}), ("wipe", {"table": "orders"}))


def agent(mode):
    def when(request):
        return not seen("ungated")

    gates = {
        "pay": {"allowed_decisions": ["approve", "edit", "reject", "respond"], "when": when},
        "wipe": {"allowed_decisions": ["approve", "reject"], "when": when},
    }
    middleware = HumanInTheLoopMiddleware(gates, interrupt_mode=mode)
    return create_agent(ScriptedModel(script=script), [pay, wipe], middleware=[middleware])


batched, per_call = agent("batched"), agent("per_call")


@tool
def transfer(to: str) -> str:
    """Ask, then pay."""
    time.sleep(0.05 * (seen("late") == to))
    answer = interrupt(f"Pay {to}?")
    did([to, answer])
    if answer == "fail":
        raise RuntimeError("The bank is shut.")
    return f"{to}: {answer}"


@tool
async def notify() -> str:
    """Act slowly, without asking."""
    await asyncio.sleep(0.05)
    did("notified")
    return "notified"


TRANSFERS = [("transfer", {"to": "A"}), ("transfer", {"to": "B"})]
tool_node = line(
    ("model", lambda state: {"messages": [calls(*TRANSFERS, ("notify", {}))]}),
    ("tools", ToolNode([transfer, notify])),
    state=MessagesState,
)
_sync_tools = line(
    ("model", lambda state: {"messages": [calls(*TRANSFERS)]}), ("tools", ToolNode([transfer])), state=MessagesState
)
tool_node_sync = line(("sub", lambda state: _sync_tools.invoke(state)), state=MessagesState)


def _in_turn(state, config):
    """One thread for the three calls, so that C has not begun when A pauses."""
    three = calls(*TRANSFERS, ("transfer", {"to": seen("third", "C")}))
    return ToolNode([transfer]).invoke({"messages": [three]}, config | {"max_concurrency": 1})


tool_node_in_turn = line(("tools", _in_turn), state=MessagesState)

_clerk = line(("ask", lambda state: {"results": interrupt(f"Pay {state['value']}?")}))


@tool
def delegate(to: str) -> str:
    """Hand over to a graph, with an input that is never the same twice."""
    time.sleep(0.05 * (seen("late") == to))
    answer = _clerk.invoke({"value": to, "items": [time.time()]})["results"]
    did([to, answer])
    return f"{to}: {answer}"


tool_node_subgraphs = line(
    ("model", lambda state: {"messages": [calls(("delegate", {"to": "A"}), ("delegate", {"to": "B"}))]}),
    ("tools", ToolNode([delegate])),
    state=MessagesState,
)
before_tools = create_agent(ScriptedModel(script=script), [pay, wipe], interrupt_before=["tools"])
