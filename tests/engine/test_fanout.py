import time

import pytest

from tests.support.console import eventually, refusal, titled, titles


def test_parallel_reviews_are_answered_in_any_order_and_the_waiting_node_does_not_run_again(console, ana, ben):
    paused = ana.start("parallel")
    assert ben.answer(titled(paused, "b?"), 2)["reviews"] == [titled(paused, "a?")]
    done = ana.answer(titled(paused, "a?"), 1)
    assert done["state"]["log"] == [["a", 1], ["b", 2], "c", "join"]
    assert sorted(console.effects(done)) == ["a ran", "a ran", "b ran", "b ran", "c", "join"]


def test_each_send_is_its_own_review_even_with_the_same_payload(ana):
    paused = ana.start("sends", {"items": ["x", "x", "y"]})
    for at, review in enumerate(paused["reviews"]):
        done = ana.answer(review, at)
    assert sorted(answer for _, answer in done["state"]["log"]) == [0, 1, 2]


def test_plain_edges_hold_at_the_superstep_and_lose_nothing(console, ana):
    paused = ana.start("held")
    assert console.effects(paused) == ["x"]
    assert console.effects(ana.decide(paused)) == ["x", ["q", True], "y"]


def test_subgraphs_run_to_their_ends_while_the_join_waits(console, ana):
    paused = ana.start("subgraphs", {"log": ["shared"]})
    assert console.effects(paused) == ["x", "y"]
    # LangGraph's own doing: each subgraph hands back the shared key whole.
    assert ana.decide(paused)["state"]["log"] == ["shared", "shared", ["q", True], "shared", "x", "y", "join"]


@pytest.mark.parametrize("pipeline", ["beside_slow", "beside_slow_subgraph"])
def test_a_review_opens_while_a_sibling_runs_and_its_decision_waits_for_it(case, root, pipeline):
    running = root.until(case.start(pipeline, wait=0), reviews=1)
    assert root.decide(running, wait=0)["status"] == running["status"] == "running"
    case.set("go")
    assert root.thread(running)["status"] == "completed"
    assert [each for each in case.effects if each != "after"] == ["slow began", "slow ended", ["q", True]]


def test_rejecting_one_question_withdraws_the_others(ana):
    paused = ana.start("parallel")
    assert ana.decide(titled(paused, "a?"), "reject")["reviews"] == []
    assert refusal(ana.vote(titled(paused, "b?"))) == (409, "review_changed")


@pytest.mark.parametrize(
    ("pipeline", "effects"),
    [("beside_slow_subgraph", ["slow began"]), ("beside_slow_sync", ["slow began", "slow ended"])],
)
def test_stopping_ends_async_nodes_and_drops_the_result_of_a_sync_one(console, case, root, pipeline, effects):
    running = root.until(case.start(pipeline, wait=0), reviews=1)
    ((job,),) = console.sql("SELECT job FROM reviews_thread WHERE id = %s", running["id"])
    root.decide(running, "reject")
    eventually(lambda: not console.sql("SELECT FROM procrastinate_jobs WHERE id = %s", job))
    case.set("go")
    eventually(lambda: case.effects == effects)
    time.sleep(0.3)  # For anything that was not stopped to show itself.
    assert (case.effects, root.thread(running)["status"]) == (effects, "rejected")


@pytest.mark.parametrize(("pipeline", "node"), [("endless", "spin"), ("endless_subgraph", "sub/spin")])
def test_an_endless_loop_hits_the_step_limit_and_is_named(ana, pipeline, node):
    failed = ana.start(pipeline)
    assert (failed["status"], failed["error"]) == (
        "failed",
        f"The graph took 1,000 steps without a pause, looping through {node}.",
    )


class TestBranches:
    def test_one_finishes_while_another_waits_and_the_join_runs_once(self, case, root, ben):
        parent = root.until(case.start("branches", {"value": 7}), reviews=2)
        assert (parent["status"], len(parent["branches"])) == ("paused", 2)
        assert titled(parent, "legal?")["node"] == "checks/legal/legal"
        finance = ben.answer(titled(parent, "finance?"), "ok")
        assert (finance["status"], finance["parent"], titles(root.thread(parent))) == (
            "completed",
            parent["id"],
            ["legal?"],
        )
        root.answer(titled(parent, "legal?"), "fine")
        assert root.thread(parent)["state"]["results"] == {
            "legal": {"value": 7, "log": [["legal", "fine"]]},
            "finance": {"value": 7, "log": [["finance", "ok"], "booked"]},
        }
        assert case.effects.count("join") == 1

    def test_one_resumes_while_another_is_running(self, case, root):
        parent = root.until(case.start("branches_slow"), reviews=1)
        assert root.decide(parent)["status"] == "completed"
        assert "slow ended" not in case.effects
        case.set("go")
        root.until(parent, status="completed")

    @pytest.mark.parametrize("count", [0, 200])
    def test_the_join_gets_every_result_in_order(self, case, root, count):
        parent = root.until(
            case.start("items_quick", {"items": [{"value": n} for n in range(count)]}), status="completed"
        )
        assert [each["results"] for each in parent["state"]["results"]] == [2 * n for n in range(count)]
        assert case.effects == ["join"]

    def test_they_nest(self, case, root):
        top = root.until(case.start("branches_nested", {"items": [{"value": "a"}, {"value": "b"}]}), reviews=2)
        assert top["reviews"][0]["node"] == "sub/checks/group/per_item/decide"
        assert root.thread(top["branches"][0])["reviews"] == top["reviews"]
        for review in top["reviews"]:
            root.answer(review, review["title"])
        results = root.until(top, status="completed")["state"]["results"]["group"]["results"]
        assert [each["results"] for each in results] == ["a?", "b?"]

    def test_types_survive_in_both_directions(self, root):
        done = root.until(root.start("branches_typed"), status="completed")
        assert done["state"]["log"] == ["Customer(name='ZoëZoë')"]

    def test_stopping_a_named_branch_stops_its_parent_and_siblings(self, case, root):
        parent = root.until(case.start("branches"), reviews=2)
        root.decide(titled(parent, "legal?"), "reject")
        statuses = [root.thread(each)["status"] for each in (parent, *parent["branches"])]
        assert (statuses, case.effects) == (["rejected", "rejected", "cancelled"], [])

    def test_a_stopped_item_ends_alone_and_leaves_none(self, case, root):
        parent = root.until(case.start("items", {"items": [{"value": "a"}, {"value": "b"}]}), reviews=2)
        root.answer(titled(parent, "b?"), 2)
        root.decide(titled(parent, "a?"), "reject")
        assert root.thread(parent)["state"]["results"] == [None, {"value": "b", "results": 2, "log": []}]

    def test_cancelling_the_parent_ends_every_generation(self, case, root):
        top = root.until(case.start("branches_nested", {"items": [{"value": "a"}]}), reviews=1)
        root.act(top, "cancel")
        assert root.thread(top["reviews"][0]["thread"])["status"] == "cancelled"
        assert root.review(top["reviews"][0])["status"] == "withdrawn"

    def test_a_failed_branch_holds_the_parent_until_it_is_retried(self, case, root):
        parent = case.start("branches_fragile")
        failed = root.until(parent["branches"][1], status="failed")
        assert root.thread(parent)["status"] == "paused"
        case.set("fixed")
        root.act(failed, "retry")
        assert root.until(parent, status="completed")["state"]["results"]["fragile"]["value"] == "mended"

    def test_a_looping_branch_fails_alone(self, case, root):
        parent = root.until(case.start("branches_looping"), reviews=1)
        assert "looping through checks/loops/spin" in root.thread(parent["branches"][1])["error"]
        assert root.decide(parent)["status"] == "completed"

    def test_a_breakpoint_given_at_the_start_reaches_into_them(self, case, root):
        parent = root.until(case.start("branches", interrupt_before=["checks/legal/legal"]), reviews=2)
        assert sorted(titles(parent)) == ["Paused before checks/legal/legal", "finance?"]

    def test_a_result_is_the_branchs_output_and_not_its_private_keys(self, root):
        assert root.until(root.start("branches_output"), status="completed")["state"]["results"] == {
            "one": {"results": 1}
        }
