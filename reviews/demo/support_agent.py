from typing import Any, Literal

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.tools import tool

from reviews.demo.scripted import ScriptedModel


@tool
def look_up_order(order: str) -> str:
    """Find an order."""
    return f"{order}: espresso grinder, 249.00 EUR, delivered on 14 March. Charged twice, at 09:41 and 09:42."


@tool
def issue_refund(order: str, amount: float, currency: str) -> str:
    """Send money back to the customer."""
    return f"Refunded {amount:.2f} {currency} on {order}."


@tool
def send_email(to: str, subject: str, body: str) -> str:
    """Write to the customer."""
    return f"Sent {subject!r} to {to}."


def script(messages: list[BaseMessage]) -> AIMessage:
    last, turn = messages[-1], len(messages)
    if not isinstance(last, ToolMessage):
        call = {"name": "look_up_order", "args": {"order": "A-10533"}, "id": f"look-{turn}"}
        return AIMessage("Let me check that order.", tool_calls=[call])
    if last.name != "look_up_order":
        return AIMessage(" ".join(each.text for each in messages[-2:]))
    refund = {"order": "A-10533", "amount": 249.0, "currency": "EUR"}
    email = {
        "to": "jonas.berg@example.com",
        "subject": "Your double charge is refunded",
        "body": "Hi Jonas,\n\nYou were right: order A-10533 was charged twice. We have refunded 249.00 EUR, "
        "which should reach your card within three working days.\n\nNorthwind Support",
    }
    return AIMessage(
        "The card was charged twice. I will refund the second charge and let the customer know.",
        tool_calls=[
            {"name": "issue_refund", "args": refund, "id": f"refund-{turn}"},
            {"name": "send_email", "args": email, "id": f"email-{turn}"},
        ],
    )


def agent(mode: Literal["batched", "per_call"]) -> Any:
    gate = HumanInTheLoopMiddleware(
        {"issue_refund": {"allowed_decisions": ["approve", "edit", "reject"]}, "send_email": True}, interrupt_mode=mode
    )
    return create_agent(ScriptedModel(script=script), [look_up_order, issue_refund, send_email], middleware=[gate])


graph, per_call = agent("batched"), agent("per_call")
