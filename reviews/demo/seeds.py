"""The threads that fill the demo's inbox."""

from typing import Any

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
