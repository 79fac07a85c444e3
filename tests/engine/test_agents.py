import pytest

from tests.support.console import refusal, titled, titles

HELLO = {"messages": [{"role": "user", "content": "Hello"}]}
PAY, WIPE = ["pay", "A", 100], ["wipe", "orders"]
APPROVE = {"type": "approve"}


def edit(name, **args):
    return {"type": "edit", "edited_action": {"name": name, "args": args}}


def last_words(thread):
    return thread["state"]["messages"][-1]["content"]


class TestBatched:
    def test_approving_runs_every_call(self, case, root):
        paused = case.start("batched", HELLO)
        assert (paused["reviews"][0]["kind"], paused["reviews"][0]["title"]) == (
            "tool_calls",
            "Run pay (A, 100), wipe (orders)",
        )
        assert (root.decide(paused)["status"], sorted(case.effects)) == ("completed", [PAY, WIPE])

    def test_rejecting_runs_none_and_tells_the_model_why(self, case, root):
        done = root.decide(case.start("batched", HELLO), "reject", comment="Too much")
        assert (last_words(done).count("Too much"), case.effects) == (2, [])

    def test_each_call_is_decided_alone(self, case, root):
        root.answer(case.start("batched", HELLO), {"decisions": [edit("pay", to="A", amount=60), {"type": "reject"}]})
        assert case.effects == [["pay", "A", 60]]

    def test_a_response_stands_in_for_the_tool(self, case, root):
        done = root.answer(
            case.start("batched", HELLO), {"decisions": [{"type": "respond", "message": "by hand"}, APPROVE]}
        )
        assert (last_words(done), case.effects) == ("by hand | wiped orders", [WIPE])

    @pytest.mark.parametrize(
        ("decisions", "field"),
        [
            ([APPROVE], "value.decisions"),
            ([edit("wipe", table="users"), APPROVE], "value.decisions.0.edited_action.name"),
            ([APPROVE, edit("wipe", table="users")], "value.decisions.1"),
            ([{"type": "respond"}, APPROVE], "value.decisions.0"),
        ],
        ids=["too few", "another tool", "not allowed", "no message"],
    )
    def test_a_malformed_answer_is_never_stored(self, case, root, decisions, field):
        (review,) = case.start("batched", HELLO)["reviews"]
        response = root.vote(review, "answer", value={"decisions": decisions})
        assert (refusal(response), response.json()["field"]) == ((422, "invalid"), field)
        assert root.review(review)["status"] == "open"


class TestPerCall:
    def test_each_call_is_its_own_review(self, case, root):
        paused = case.start("per_call", HELLO)
        root.decide(titled(paused, "Run wipe (orders)"), "reject", comment="Never")
        done = root.answer(titled(paused, "Run pay (A, 100)"), edit("pay", to="B", amount=5))
        assert (case.effects, "Never" in last_words(done)) == ([["pay", "B", 5]], True)

    def test_only_what_the_request_allows_is_taken(self, case, root):
        paused = case.start("per_call", HELLO)
        for title, value in [
            ("Run wipe (orders)", edit("wipe", table="users")),
            ("Run pay (A, 100)", edit("wipe", table="users")),
            ("Run pay (A, 100)", edit("pay", to="B", amount="lots")),
        ]:
            assert refusal(root.vote(titled(paused, title), "answer", value=value)) == (422, "invalid")


@pytest.mark.parametrize("pipeline", ["batched", "per_call"])
def test_calls_do_not_run_when_the_middleware_stops_asking(case, root, pipeline):
    paused = case.start(pipeline, HELLO)
    case.set("ungated")
    failed = root.decide(paused["reviews"][0], "reject")
    assert (failed["status"], "without reading its answer" in failed["error"], case.effects) == ("failed", True, [])


class TestAgentInbox:
    def request(self, **allowed):
        config = {"allow_accept": True, "allow_edit": True, "allow_respond": True, "allow_ignore": True} | allowed
        return {"action_request": {"action": "book", "args": {"day": "Mon"}}, "config": config}

    @pytest.mark.parametrize(("verdict", "kind"), [("approve", "accept"), ("reject", "ignore")])
    @pytest.mark.parametrize("count", [None, 1, 2])
    def test_the_answer_is_always_a_list(self, ana, verdict, kind, count):
        paused = ana.start("simple", {"value": [self.request()] * count if count else self.request()})
        assert paused["reviews"][0]["kind"] == "tool_calls"
        assert ana.decide(paused, verdict)["state"]["results"] == [{"type": kind, "args": None}] * (count or 1)

    def test_an_edit_cannot_change_the_action(self, ana):
        (review,) = ana.start("simple", {"value": [self.request(allow_respond=False)]})["reviews"]
        for bad in ({"type": "edit", "args": {"action": "cancel", "args": {}}}, {"type": "response", "args": "Hi"}):
            assert refusal(ana.vote(review, "answer", value=[bad])) == (422, "invalid")
        good = [{"type": "edit", "args": {"action": "book", "args": {"day": "Tue"}}}]
        assert ana.answer(review, good)["state"]["results"] == good

    def test_where_no_is_not_allowed_rejecting_stops_the_thread(self, ana):
        paused = ana.start("simple", {"value": [self.request(allow_ignore=False, allow_accept=False)]})
        assert paused["reviews"][0]["verdicts"] == ["reject", "answer"]
        assert ana.decide(paused, "reject")["status"] == "rejected"


class TestPlainToolNode:
    @pytest.mark.parametrize(
        ("pipeline", "unasked"), [("tool_node", ["notified"]), ("tool_node_sync", []), ("tool_node_subgraphs", [])]
    )
    def test_each_call_gets_its_own_answer_and_runs_once(self, case, root, pipeline, unasked):
        case.set("late", "B")
        paused = case.start(pipeline, HELLO)
        case.set("late", "A")
        assert root.answer(titled(paused, "Pay A?"), "yes")["reviews"] == [titled(paused, "Pay B?")]
        done = root.answer(titled(paused, "Pay B?"), "no")
        assert case.effects == [*unasked, ["A", "yes"], ["B", "no"]]
        assert [each["content"] for each in done["state"]["messages"][2:]] == ["A: yes", "B: no", *unasked]

    def test_a_call_that_pauses_holds_back_no_other_and_hides_no_error(self, case, root):
        case.set("late", "B")
        paused = case.start("tool_node_in_turn", HELLO)
        assert titles(paused) == ["Pay A?", "Pay B?", "Pay C?"]
        failed = root.answer(titled(paused, "Pay C?"), "fail")
        assert (failed["error"], case.effects) == ("RuntimeError: The bank is shut.", [["C", "fail"]])

    def test_a_call_whose_arguments_changed_does_not_get_the_earlier_result(self, case, root):
        paused = case.start("tool_node_in_turn", HELLO)
        root.answer(titled(paused, "Pay C?"), "yes")
        case.set("third", "D")
        assert titles(root.answer(titled(paused, "Pay A?"), "yes")) == ["Pay B?", "Pay D?"]
