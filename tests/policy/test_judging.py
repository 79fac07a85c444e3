import pytest

from reviews.actions.policies import clean
from reviews.errors import Invalid
from reviews.formats import recognise
from reviews.policy import judge, parse

POLICY = """
[queues.finance]
groups = ["finance"]

[[rules]]
name = "large"
when = '''
  data.amount > 1000
'''
queue = "finance"
approvals = 2
due = "1h30m"

[[rules]]
name = "trusted"
when = 'data.to == "ops@example.com"'
auto = "approve"
"""


def terms(payload, policy=POLICY):
    return judge(parse(policy), recognise(payload)(payload, None, "node"), pipeline="refund", input={})


def batch(*calls):
    return {
        "action_requests": [{"name": name, "args": args} for name, args in calls],
        "review_configs": [{"action_name": name, "allowed_decisions": ["approve", "reject"]} for name, _ in calls],
    }


def test_the_first_rule_that_matches_applies():
    large = terms({"amount": 1000.5, "to": "ops@example.com"})
    assert (large.rule, large.queue, large.approvals, large.due, large.auto) == ("large", "finance", 2, 5400, None)
    assert terms({"amount": 5, "to": "ops@example.com"}).auto == "approve"
    assert (terms({"amount": 5, "to": "eve"}).rule, terms({}, "").auto, terms({}, "").expire) == (None, None, None)


@pytest.mark.parametrize("amount", [{}, {"amount": "5000"}, {"amount": None}, {"amount": True}])
def test_a_rule_that_cannot_be_evaluated_is_never_passed_over(amount):
    unsure = terms({"to": "ops@example.com"} | amount)
    assert (unsure.auto, unsure.rule, unsure.approvals, "“large” could not" in unsure.doubts[0]) == (
        None,
        "large",
        2,
        True,
    )


def test_an_automatic_rule_that_cannot_be_evaluated_leaves_it_to_a_person():
    unsure = terms({"amount": 5})
    assert (unsure.auto, unsure.approvals, len(unsure.doubts)) == (None, 1, 1)


def test_text_after_a_nul_is_not_overlooked():
    assert terms({"amount": 5, "to": "ops@example.com\x00, eve@example.com"}).auto is None


def test_in_a_batch_the_strictest_call_holds_and_an_approval_carries_no_neighbour():
    policy = """
    rules = [
        {name = "reads", when = 'tool == "read"', auto = "approve"},
        {name = "never", when = 'tool == "wipe"', auto = "reject"},
        {name = "pay", when = 'tool == "pay" && data.amount > 10', approvals = 3},
        {name = "mail", when = 'tool == "mail"', priority = "urgent", require_comment = true, expire = "1h"},
    ]"""
    read, wipe, mail = ("read", {}), ("wipe", {}), ("mail", {})
    assert [terms(batch(read, other), policy).auto for other in (read, ("other", {}), wipe)] == [
        "approve",
        None,
        "reject",
    ]
    mixed = terms(batch(read, mail, ("pay", {"amount": 11})), policy)
    assert (mixed.rule, mixed.approvals, mixed.priority, mixed.require_comment, mixed.expire) == (
        "pay",
        3,
        "urgent",
        True,
        3600,
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("approvals = 2", "aprovals = 2", "Line 11, rules #1 aprovals: there is no such key. The keys are: name, when"),
        ("approvals = 2", 'approvals = "2"', "Line 11, rules #1 approvals: Input should be a valid integer"),
        ('queue = "finance"', 'queue = "finanse"', "Line 10, rules #1 queue: there is no queue 'finanse'"),
        ("data.amount > 1000", "dat.amount > 1000", "Line 7, rules #1 when: .*'dat.amount'"),
        ("data.to ==", "data.to =", "Line 16, rules #2 when: .*column 9"),
        ('"1h30m"', '"soon"', "Line 12, rules #1 due: write a duration"),
        ('name = "trusted"\n', "", "Line 14, rules #2 name: Field required"),
        ('"trusted"', '"large"', "Line 15, rules #2 name: an earlier rule"),
        ('due = "1h30m"', 'auto = "approve"', "Line 12, rules #1 auto: a rule is either"),
        ("groups =", "group =", "Line [23], queues finance group"),
        ("[queues.finance]", "[queue.finance]", "Line 2, queue: there is no such key"),
        ('"finance"\napp', '"finance\napp', "not valid TOML.*line 10"),
    ],
)
def test_a_fault_is_refused_with_its_place(old, new, message):
    with pytest.raises(Invalid, match=message):
        parse(POLICY.replace(old, new))


def test_a_file_saved_on_windows_is_the_same_policy():
    assert parse(clean("\ufeff" + POLICY.replace("\n", "\r\n"))) == parse(POLICY)
