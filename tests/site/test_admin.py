import pytest
from django.test import Client

from reviews.actions.accounts import issue_token
from reviews.actions.actor import OPERATOR
from reviews.models import Event, Token, User
from tests.support.console import Api, refusal


def browser(name):
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username=name))
    return client


@pytest.fixture(scope="module")
def decided(console):
    ana = console.api("ana")
    paused = ana.start("simple", {"value": "Ship <b>walruses</b>?"})
    ana.decide(paused, comment="Looks <i>fine</i>")
    return paused


@pytest.mark.parametrize("name", ["root", "iris"])
def test_threads_reviews_and_events_are_listed_searched_and_read_only(decided, name):
    client, review = browser(name), decided["reviews"][0]["id"]
    event = Event.objects.get(review=review, type="review.decided").pk
    for model, pk, matching, other in [
        ("thread", decided["id"], {"status__exact": "completed"}, {"status__exact": "failed"}),
        ("review", review, {"pipeline": "simple"}, {"pipeline": "plain"}),
        ("event", event, {"type": "review.decided"}, {"type": "review.opened"}),
    ]:
        path = f"/admin/reviews/{model}/"
        for text in ("walruses", decided["id"]):
            assert f"{path}{pk}/change/" in client.get(path, {"q": text} | matching).text
            assert f"{path}{pk}/change/" not in client.get(path, {"q": text} | other).text
        page = client.get(f"{path}{pk}/change/").text
        assert "review.decided" in page
        assert "Looks &lt;i&gt;fine" in page
        assert {client.post(path + each).status_code for each in ("add/", f"{pk}/change/", f"{pk}/delete/")} == {403}


def test_the_admin_has_no_login_form_of_its_own_and_is_closed_to_reviewers(console):
    assert Client(SERVER_NAME="localhost").get("/admin/login/").url.startswith("/accounts/login/")
    assert browser("ana").get("/admin/reviews/review/", follow=True).status_code == 403


def test_only_an_admin_revokes_tokens(console):
    secret = issue_token(User.objects.get(username="crm"), can_decide=False, actor=OPERATOR)
    form = {"action": "revoke", "_selected_action": Token.objects.get(digest=Token.digest_of(secret)).pk}
    browser("iris").post("/admin/reviews/token/", form)
    assert Api(console.url, secret).get("/threads").is_success
    browser("root").post("/admin/reviews/token/", form)
    assert refusal(Api(console.url, secret).get("/threads")) == (401, "unauthenticated")
