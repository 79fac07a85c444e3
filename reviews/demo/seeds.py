"""The policy and the threads that fill the demo's inbox."""

from pathlib import Path
from typing import Any

POLICY = Path(__file__).with_name("policy.toml")
GROUPS = {"ana": ["finance", "on-call"], "ben": ["finance", "platform"]}

WEBHOOK_BODY = {"order": "A-10611", "customer": "Lena Fischer", "amount": 86.5, "reason": "The kettle arrived dented."}

THREADS: list[tuple[str, dict[str, Any]]] = [
    (
        "refund",
        {
            "order": "A-10482",
            "customer": "Marta Keller",
            "amount": 120,
            "reason": "The lamp arrived with a cracked shade.",
        },
    ),
    (
        "email",
        {
            "to": "dana.okafor@example.com",
            "name": "Dana",
            "incident": "On Tuesday, exports were delayed for two hours after a database failover.",
        },
    ),
    ("sql_change", {"ticket": "OPS-4127"}),
    (
        "support_agent",
        {"messages": [{"role": "user", "content": "I was charged twice for order A-10533. Can you help?"}]},
    ),
    ("deploy", {"service": "checkout", "version": "2.14.0"}),
    ("contract", {"vendor": "Halden Cloud"}),
    ("onboarding", {"company": "Fjord Analytics"}),
    ("scheduler", {"topic": "Q2 renewal review"}),
    (
        "expenses",
        {
            "expenses": [
                {"item": "a train to Hamburg", "employee": "Tom Weiss", "amount": 142.9, "currency": "EUR"},
                {"item": "a client dinner", "employee": "Tom Weiss", "amount": 318.4, "currency": "EUR"},
            ]
        },
    ),
]

LARGE_REFUND = {"order": "A-10377", "customer": "Okapi Logistics", "amount": 2400, "reason": "Twelve desks never came."}
SMALL_REFUND = {"order": "A-10590", "customer": "Jonas Berg", "amount": 12.9, "reason": "Shipping was charged twice."}

# One for each rule of the policy: two people, nobody, and an escalation.
UNDER_RULES: list[tuple[str, dict[str, Any]]] = [
    ("refund", LARGE_REFUND),
    ("refund", SMALL_REFUND),
    ("deploy", {"service": "payments", "version": "2.13.5"}),
]
