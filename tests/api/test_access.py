import pytest

from reviews.models import Token
from tests.support.console import Api, refusal


@pytest.fixture
def paused(shop):
    return shop.start("simple")


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer hitl_wrong", "Basic YTpi"])
def test_a_request_needs_a_live_token(shop, header):
    assert refusal(shop.get("/threads", headers={"Authorization": header})) == (401, "unauthenticated")


def test_a_service_reads_only_its_own_and_never_decides(console, shop, paused):
    (review,), other = paused["reviews"], console.api("crm")
    assert refusal(shop.vote(review)) == (403, "forbidden")
    for response in (other.get(f"/threads/{paused['id']}"), other.get(f"/reviews/{review['id']}"), other.vote(review)):
        assert refusal(response) == (404, "not_found")
    assert refusal(other.post(f"/threads/{paused['id']}/cancel")) == (404, "not_found")
    for path in ("/threads", "/reviews", "/audit"):
        assert other.ok("GET", path, params={"thread": paused["id"]})["items"] == []
        assert shop.ok("GET", path, params={"thread": paused["id"]})["items"] != []


def test_an_auditor_reads_everything_and_changes_nothing(console, paused):
    iris = console.api("iris")
    assert iris.thread(paused) == paused
    writes = [iris.vote(paused["reviews"][0]), iris.post("/threads", json={"pipeline": "simple", "input": {}})]
    writes += [iris.post(f"/threads/{paused['id']}/{action}") for action in ("cancel", "retry")]
    assert {refusal(each) for each in writes} == {(403, "forbidden")}


def test_a_reviewer_cancels_only_their_own_threads(ana, root, paused):
    assert refusal(ana.post(f"/threads/{paused['id']}/cancel")) == (403, "forbidden")
    assert root.act(paused, "cancel")["status"] == "cancelled"


def test_a_token_is_stored_hashed_decides_only_if_made_to_and_can_be_revoked(console, paused):
    secret = console.run("token", "ana").stdout.removesuffix("\n")
    api = Api(console.url, secret)
    assert secret not in str(list(Token.objects.values_list()))
    assert api.thread(paused) == paused
    assert "--decide" in api.vote(paused["reviews"][0]).json()["detail"]
    assert console.run("token", "ana", "--revoke", secret[:11]).returncode == 0
    assert refusal(api.get("/threads")) == (401, "unauthenticated")


def test_a_service_cannot_be_given_a_deciding_token(console):
    refused = console.run("token", "shop", "--decide")
    assert (refused.returncode, refused.stdout, "cannot decide" in refused.stderr) == (1, "", True)


def test_an_inactive_accounts_token_is_refused(console):
    console.run("adduser", "leaver", "--role", "service")
    api = Api(console.url, console.run("token", "leaver").stdout.strip())
    assert api.get("/threads").is_success
    console.sql("UPDATE reviews_user SET is_active = false WHERE username = 'leaver'")
    assert refusal(api.get("/threads")) == (401, "unauthenticated")
