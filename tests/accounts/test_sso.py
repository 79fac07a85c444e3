from uuid import uuid4

import pytest
from django.test import Client

from tests.accounts.helpers import Person, ended, text_of, web_process
from tests.accounts.test_two_factor import CODE, enrol
from tests.support.console import PASSWORD, Api, free_port


@pytest.fixture
def sign_on(server, provider):
    """Logs the same person in again, with what the provider now says of them."""
    subject = uuid4().hex[:8]

    def sign_on(*groups, at=server, form=None, **claims):
        claims = {"preferred_username": f"sso-{subject}", "email": "sam@example.com", "groups": groups} | claims
        person = Person(at, claims["preferred_username"], None)
        person.put(f"{provider}/users/{subject}", json=claims).raise_for_status()
        authorize = person.get("/accounts/sso/?next=/threads/").headers["Location"]
        assert "code_challenge=" in authorize
        person.landing = person.post(authorize, data=form or {"sub": subject}, follow_redirects=True)
        return person

    return sign_on


def standing(person):
    return person.server.sql(
        """SELECT role, ARRAY(SELECT name::text FROM auth_group g JOIN reviews_user_groups m ON g.id = group_id
                              WHERE user_id = u.id ORDER BY 1) FROM reviews_user u WHERE username = %s""",
        person.name,
    )


def reason(person):
    assert not person.is_in
    return text_of(person.landing, 'id="refusal"')


def test_role_and_groups_follow_the_provider_at_each_login(admin, sign_on):
    for name in ("emea", "apac"):
        admin.do("/people/", "add_group", name=name)
    sam = sign_on("staff", "emea", "chess club")
    assert (sam.landing.url.path, standing(sam)) == ("/threads/", [("reviewer", ["emea"])])
    sign_on("compliance", "apac", preferred_username="renamed")
    assert standing(sam) == [("auditor", ["apac"])]
    assert [each[1] for each in sam.events("account.created", "account.changed")] == ["system:sso"] * 2
    assert "single sign-on" in admin.refusal(sam.path, "password", password=PASSWORD)
    assert "single sign-on" in admin.refusal(sam.path, "change", role="admin")


def test_someone_with_no_role_gets_no_account_or_loses_theirs(admin, sign_on):
    stranger = sign_on("chess club")
    assert "None of your groups" in reason(stranger) and standing(stranger) == []
    sam = sign_on("cn=contractors,ou=people")
    with ended(sam.socket()):
        assert "None of your groups" in reason(sign_on())
    assert len(sam.events("account.deactivated", "login.failed")) == 2
    assert sign_on("staff").is_in
    admin.do(sam.path, "deactivate")
    assert "deactivated" in reason(sign_on())
    assert "deactivated" in reason(sign_on("it-ops"))


def test_a_token_lasts_only_as_long_as_the_provider_vouches_for_its_owner(server, sign_on):
    sam = sign_on("staff")
    api = Api(server.url, sam.new_token())
    server.sql("UPDATE reviews_user SET last_login = now() - interval '25 hours' WHERE username = %s", sam.name)
    assert api.get("/reviews").status_code == 401
    sign_on("staff")
    assert api.get("/reviews").status_code == 200


def test_a_local_account_is_not_taken_over_by_name_or_email(admin, hire, sign_on):
    local = hire("auditor", email="sam@example.com")
    assert "already an account" in reason(sign_on("staff", preferred_username=local.name.upper()))
    sam = sign_on("staff")
    assert (standing(sam), standing(local)) == ([("reviewer", [])], [("auditor", [])])
    assert sam.name in sam.page("/accounts/")


def test_a_denied_or_replayed_login_says_so(sign_on):
    assert "cancelled" in reason(sign_on("staff", form={"action": "deny"}))
    callback = sign_on("staff").landing.history[1].url
    assert sign_on("chess club").get(callback).status_code == 401


def test_two_factor_also_guards_single_sign_on(sign_on):
    _, codes = enrol(sign_on("staff"))
    sam = sign_on("staff")
    assert (sam.landing.url.path, sam.is_in) == (CODE, False)
    assert sam.submit(CODE, code=codes[0]).headers["Location"] == "/threads/"


def test_using_a_session_does_not_put_off_its_end(server, hire, sign_on):
    for person in (hire(), sign_on("staff")):
        query = "SELECT expire_date, session_data FROM django_session WHERE session_key = %s"
        ((end, data),) = server.sql(query, person.cookies["hitl_session"])
        person.get("/accounts/two-factor/")
        ((end_now, data_now),) = server.sql(query, person.cookies["hitl_session"])
        assert (end_now, data_now != data) == (end, True)


def test_groups_can_be_mapped_from_a_nested_claim(server, sign_on):
    env = {name: value for name, value in server.env.items() if name.startswith("HITL_OIDC")}
    env |= {"HITL_OIDC_GROUPS_CLAIM": "realm.roles", "HITL_OIDC_GROUPS": '{"money": ["fin-eu", "fin-us"]}'}
    with web_process(server, **env) as mapped:
        assert "realm.roles" in reason(sign_on("staff", at=mapped))
        assert standing(sign_on(at=mapped, realm={"roles": ["staff", "fin-us"]})) == [("reviewer", ["money"])]
        assert standing(sign_on(at=mapped, realm={"roles": ["staff", "money"]})) == [("reviewer", [])]


def test_a_provider_that_is_not_set_up_or_is_down_gives_a_plain_page(django_db_setup, settings):
    client = Client(SERVER_NAME="localhost")
    assert {client.get(path).status_code for path in ("/accounts/sso/", "/accounts/sso/callback/")} == {404}
    settings.OIDC = dict.fromkeys(("client_id", "secret", "label"), "x")
    settings.OIDC |= {"issuer": f"http://127.0.0.1:{free_port()}", "scope": ["openid"]}
    assert "cannot be reached" in client.get("/accounts/sso/").text
