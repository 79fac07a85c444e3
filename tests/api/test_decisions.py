from concurrent.futures import ThreadPoolExecutor

import pytest

from reviews.actions.actor import Actor
from reviews.actions.change import changing
from reviews.actions.decisions import decide
from reviews.errors import ReviewChanged
from reviews.models import Review, User
from tests.support.console import eventually, refusal


def race(*moves):
    with ThreadPoolExecutor(len(moves)) as pool:
        return list(pool.map(lambda move: move(), moves))


@pytest.mark.parametrize("rival", ["ben", "ana"], ids=["two reviewers", "a double click"])
def test_of_two_racing_decisions_one_wins_and_the_other_is_told_who(console, ana, rival):
    for _ in range(20):
        paused = ana.start("recomputed")
        (review,) = paused["reviews"]
        replies = race(lambda r=review: ana.vote(r), lambda r=review: console.api(rival).vote(r))
        won, lost = sorted(replies, key=lambda reply: reply.status_code)
        (decision,) = won.json()["review"]["decisions"]
        assert (won.status_code, refusal(lost)) == (201, (409, "already_decided"))
        assert lost.json()["detail"].startswith(f"{decision['by']} has already approved")
        assert (ana.thread(paused)["status"], console.effects(paused)) == ("completed", [100])


def test_a_decision_against_a_cancel_leaves_a_true_record(console, ana, ben):
    for _ in range(20):
        paused = ana.start("recomputed")
        (review,) = paused["reviews"]
        vote, cancel = race(lambda r=review: ben.vote(r), lambda t=paused: ana.post(f"/threads/{t['id']}/cancel"))
        assert ana.thread(paused)["status"] == ("cancelled" if cancel.is_success else "completed")
        if not vote.is_success:
            assert (refusal(vote), console.effects(paused)) == ((409, "review_changed"), [])
            assert "ana cancelled" in vote.json()["detail"]


def test_an_answer_taken_just_before_a_cancel_is_recorded_as_applied(case, root):
    paused = case.start("slow_after_answer")
    root.decide(paused, wait=0)
    eventually(lambda: case.effects == ["slow began"])
    root.act(paused, "cancel")
    eventually(lambda: root.review(paused["reviews"][0])["status"] == "applied")


def test_a_wrong_digest_is_refused(ana):
    (review,) = ana.start("simple")["reviews"]
    assert refusal(ana.vote(review | {"digest": "0" * 64})) == (409, "review_changed")


@pytest.mark.parametrize(("verdict", "fields"), [("answer", {}), ("approve", {"value": 5}), ("maybe", {})])
def test_a_decision_that_is_unclear_is_refused(ana, verdict, fields):
    (review,) = ana.start("simple")["reviews"]
    assert refusal(ana.vote(review, verdict, **fields)) == (422, "invalid")
    assert ana.review(review) == review


def test_every_start_pause_decision_and_outcome_is_audited(console, shop, ana):
    paused = shop.start("simple")
    ana.answer(paused, "yes", comment="Fine")
    events = [each for each in console.api("iris").events(paused) if each["type"] != "thread.advanced"]
    assert [(each["type"], each["actor"]) for each in events] == [
        ("thread.started", "shop"),
        ("review.opened", "system:worker"),
        ("thread.paused", "system:worker"),
        ("review.decided", "ana"),
        ("review.applied", "system:worker"),
        ("thread.completed", "system:worker"),
    ]
    assert (events[1]["data"]["payload"], events[3]["review"]) == ("Go on?", paused["reviews"][0]["id"])
    assert events[3]["data"].items() >= {"verdict": "answer", "value": "yes", "comment": "Fine"}.items()
    assert "token" in events[3]["data"]


def test_a_review_is_found_by_its_threads_input_and_by_what_its_reviewer_said(ana):
    paused = ana.start("simple", {"items": ["Quillfeather"]})
    ana.answer(paused, {"paid": 7431.5}, comment="Marzipan")
    for words in ("quillfeather", "7,431.50", "marzip"):
        assert [each["thread"] for each in ana.ok("GET", "/reviews", params={"q": words})["items"]] == [paused["id"]]
    assert [each["id"] for each in ana.ok("GET", "/threads", params={"q": paused["id"][-8:]})["items"]] == [
        paused["id"]
    ]


def test_a_review_past_its_expiry_is_refused_before_any_worker_closes_it(console, ana):
    (review,) = ana.start("simple")["reviews"]
    review = Review.objects.get(pk=review["id"])
    with changing():
        Review.objects.filter(pk=review.pk).update(expires_at=review.created_at)
        with pytest.raises(ReviewChanged, match="expired"):
            decide(review.pk, "approve", digest=review.digest, actor=Actor.of(User.objects.get(username="ana")))
        Review.objects.filter(pk=review.pk).update(expires_at=None)
