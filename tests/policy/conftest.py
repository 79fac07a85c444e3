import pytest

from tests.support import site
from tests.support.console import Case

POLICY = """
[queues.finance]
groups = ["finance"]

[queues.leads]
groups = ["leads"]

[[rules]]
name = "forbidden"
when = 'pipeline == "approval" && data.amount > 100000'
auto = "reject"

[[rules]]
name = "large"
when = 'pipeline in ["approval", "recomputed"] && data.amount > 1000'
queue = "finance"
approvals = 2
priority = "high"

[[rules]]
name = "small"
when = 'pipeline in ["approval", "recomputed"] && data.amount <= 20'
auto = "approve"

[[rules]]
name = "payments"
when = 'tool == "pay"'
queue = "finance"
approvals = 2

[[rules]]
name = "wipes"
when = 'tool == "wipe"'
queue = "leads"

[[rules]]
name = "ticking"
when = 'pipeline == "recomputed" && payload.at.startsWith("09")'
volatile = ["/at"]

[[rules]]
name = "pairs"
when = 'has(input.rule) && input.rule == "pairs"'
approvals = 2

[[rules]]
name = "worded"
when = 'has(input.rule) && input.rule == "worded"'
approve_with = {ok = true}
reject_with = "no"
require_comment = true
exclude_requester = true

[[rules]]
name = "due"
when = 'has(input.rule) && input.rule == "due"'
due = "1s"
escalate_to = "leads"

[[rules]]
name = "expiring"
when = 'has(input.rule) && input.rule == "expiring"'
expire = "1s"

[[rules]]
name = "stopped"
when = 'has(input.rule) && input.rule == "stopped"'
auto = "reject"

[[rules]]
name = "waved through"
when = 'has(input.rule) && input.rule == "waved"'
auto = "approve"
"""


@pytest.fixture(scope="package")
def console(django_db_setup, tmp_path_factory):
    """Under the policy above. Ana and Ben are in no group; Fay and Finn are in finance, and Lea in leads."""
    with site.fresh_console(HITL_STEP_LIMIT="12") as console:
        console.tokens = dict(console.tokens)
        console.policy = tmp_path_factory.mktemp("policy") / "policy.toml"
        console.policy.write_bytes(POLICY.replace("\n", "\r\n").encode("utf-8-sig"))
        assert console.run("policy", "apply", console.policy).stdout == "Version 1 of the policy is in force.\n"
        for name, group in [("fay", "finance"), ("finn", "finance"), ("lea", "leads")]:
            console.run("adduser", name, "--role", "reviewer", "--group", group)
            console.tokens[name] = console.run("token", name, "--decide").stdout.strip()
        yield console.serve(workers=2)


@pytest.fixture
def refund(console):
    def start(amount, **fields):
        case = Case(console)
        case.set("amount", amount)
        return console.api("shop").start("approval", configurable={"case": case["id"]}, **fields)

    return start
