import ormsgpack
import pytest
from langgraph.checkpoint.serde.jsonplus import EXT_CONSTRUCTOR_SINGLE_ARG

from reviews.actions import runs
from reviews.engine.serde import Serializer
from reviews.models import Thread
from tests.support.console import eventually, refusal


def test_an_answer_that_broke_its_node_can_be_asked_again(ana):
    paused = ana.start("breakable")
    failed = ana.answer(paused, 0)
    assert (failed["status"], failed["next"]) == ("failed", ["divide"])
    assert failed["error"].startswith("ZeroDivisionError")
    assert Thread.objects.get(pk=failed["id"]).error_node == "divide"
    assert ana.act(failed, "retry")["status"] == "failed"
    again = ana.act(failed, "retry", ask_again=True)
    assert (again["error"], again["reviews"][0]["replaces"]) == (None, paused["reviews"][0]["id"])
    assert ana.answer(again, 4)["state"]["results"] == 25


@pytest.mark.parametrize("pipeline", ["bad_router", "bad_router_inside"])
def test_a_retry_runs_a_failed_router_again(case, root, pipeline):
    failed = root.answer(case.start(pipeline), "yes")
    assert failed["error"] == "RuntimeError: The router broke"
    case.set("fixed")
    assert root.act(failed, "retry")["state"]["log"] == [["q", "yes"], "next"]


def test_a_question_survives_its_siblings_error_and_its_answer_waits_for_the_retry(case, root):
    failed = case.start("bad_sibling")
    assert (failed["status"], root.answer(failed, "yes")["status"], case.effects) == ("failed", "failed", [])
    case.set("fixed")
    assert (root.act(failed, "retry")["status"], case.effects) == ("completed", [["q", "yes"]])


def test_asking_again_leaves_the_answer_of_a_finished_node_alone(case, root):
    failed = case.start("bad_sibling")
    root.answer(failed, "yes")
    assert root.act(failed, "retry")["status"] == "failed"
    case.set("fixed")
    assert root.act(failed, "retry", ask_again=True)["status"] == "completed"
    assert (root.review(failed["reviews"][0])["status"], case.effects) == ("applied", [["q", "yes"]])


def test_sys_exit_fails_its_thread_and_not_the_worker(console, ana):
    worker = console.part("worker")
    assert "sys.exit(3)" in ana.start("exiting")["error"]
    assert console.part("worker") == worker


def test_only_a_failed_thread_is_retried_and_only_an_unfinished_one_cancelled(ana):
    done = ana.start("plain")
    for action in ("retry", "cancel"):
        assert refusal(ana.post(f"/threads/{done['id']}/{action}")) == (409, "thread_busy")


def test_a_checkpoint_cannot_name_code_to_run(tmp_path):
    call = ormsgpack.Ext(EXT_CONSTRUCTOR_SINGLE_ARG, ormsgpack.packb(["os", "mkdir", str(tmp_path / "made")]))
    Serializer().loads_typed(("msgpack", ormsgpack.packb(call)))
    assert not any(tmp_path.iterdir())


def test_a_type_is_revived_from_a_module_that_is_not_yet_imported(tmp_path, monkeypatch):
    (tmp_path / "vendor_types.py").write_text("import enum\nSize = enum.Enum('Size', 'SMALL LARGE')")
    monkeypatch.syspath_prepend(tmp_path)
    call = ormsgpack.Ext(EXT_CONSTRUCTOR_SINGLE_ARG, ormsgpack.packb(["vendor_types", "Size", 2]))
    assert Serializer().loads_typed(("msgpack", ormsgpack.packb(call))).name == "LARGE"


def test_a_run_that_has_lost_its_thread_cannot_settle_it(case, root):
    thread = case.start("only_slow", wait=0)
    eventually(lambda: "slow began" in case.effects)
    running = Thread.objects.get(pk=thread["id"])
    assert not runs.report(running.pk, running.job - 1, runs.Report(outcome={"status": "completed"}))
    root.act(thread, "cancel")
    assert not runs.report(running.pk, running.job, runs.Report(outcome={"status": "completed"}))
    case.set("go")
    assert root.thread(thread)["status"] == "cancelled"


def test_asking_again_cannot_void_another_queues_decision(console, ana):
    failed = ana.answer(ana.start("breakable"), 0)
    console.sql("UPDATE reviews_review SET queue = 'finance' WHERE thread_id = %s", failed["id"])
    assert refusal(ana.post(f"/threads/{failed['id']}/retry", json={"ask_again": True})) == (403, "forbidden")
