"""Any order of decisions, cancels, retries and turns, on a real graph, beside a model of what must follow."""

from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from tests.support.console import Case


def test_every_history_keeps_the_promise(console, root):
    class Payments(RuleBasedStateMachine):
        """The graph asks "Pay N?", and pays N if the answer is true. It breaks while the world says so."""

        def __init__(self):
            super().__init__()
            self.case = Case(console)
            self.thread = self.case.start("fragile_payment")
            self.status, self.amount, self.shown, self.broken, self.paid = "paused", 100, 100, False, []
            self.reviews, self.answer = list(self.thread["reviews"]), None

        def run(self):
            if self.answer is None or self.amount != self.shown:
                self.status, self.shown, self.answer = "paused", self.amount, None
            elif self.broken:
                self.status = "failed"
            else:
                self.status = "completed"
                self.paid += [self.shown] * self.answer

        def post(self, action, allowed, **body):
            response = root.post(f"/threads/{self.thread['id']}/{action}", json=body or None)
            assert response.status_code == (200 if self.status in allowed else 409)
            return response.is_success

        @rule(amount=st.sampled_from([100, 200]), broken=st.booleans())
        def change_the_world(self, amount, broken):
            self.amount, self.broken = amount, broken
            self.case.set("amount", amount)
            self.case.set("broken", broken)

        @precondition(lambda self: self.status == "paused")
        @rule(answer=st.booleans())
        def answer_the_question(self, answer):
            assert root.vote(self.reviews[-1], "answer", value=answer).status_code == 201
            self.answer = answer
            self.run()

        @precondition(lambda self: self.status == "paused")
        @rule()
        def reject(self):
            assert root.vote(self.reviews[-1], "reject").status_code == 201
            self.status = "rejected"

        @rule(which=st.integers(0, 20))
        def decide_a_closed_review(self, which):
            if closed := self.reviews[:-1] if self.status == "paused" else self.reviews:
                assert root.vote(closed[which % len(closed)]).status_code == 409

        @rule()
        def cancel(self):
            if self.post("cancel", ["paused", "failed"]):
                self.status = "cancelled"

        @rule(ask_again=st.booleans())
        def retry(self, ask_again):
            if self.post("retry", ["failed"], ask_again=ask_again):
                self.answer = None if ask_again else self.answer
                self.run()

        @rule()
        def next_turn(self):
            if self.post("input", ["completed", "rejected", "cancelled"], input={}):
                self.answer = None
                self.run()

        @invariant()
        def the_console_agrees(self):
            thread = root.thread(self.thread)
            assert (thread["status"], self.case.effects) == (self.status, self.paid)
            assert [each["payload"] for each in thread["reviews"]] == [f"Pay {self.shown}?"] * (self.status == "paused")
            self.reviews += [each for each in thread["reviews"] if each not in self.reviews]

    options = settings(max_examples=20, stateful_step_count=25, deadline=None, database=None)
    run_state_machine_as_test(seed(1)(Payments), settings=options)
