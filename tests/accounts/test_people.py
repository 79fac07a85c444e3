from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.accounts.helpers import Person, ended
from tests.api.test_socket import hear, open_socket
from tests.support.console import PASSWORD, Api

NEW = "a different passphrase"


def test_deactivating_ends_sessions_tokens_and_sockets_for_good(server, admin, hire):
    eve = hire()
    token = eve.new_token()
    with ended(eve.socket()), ended(open_socket(server, token)):
        admin.do(eve.path, "deactivate")
    assert (
        "disabled" in eve.get(eve.submit("/accounts/login/", login=eve.name, password=PASSWORD).next_request.url).text
    )
    assert not eve.is_in
    admin.do(eve.path, "reactivate")
    assert (eve.is_in, Api(server.url, token).get("/threads").status_code) == (False, 401)
    assert Person(server, eve.name).is_in
    assert [each[:2] for each in eve.events("account.deactivated", "account.reactivated")] == [
        ("account.deactivated", "root"),
        ("account.reactivated", "root"),
    ]


def test_leaving_a_group_takes_its_queue_from_an_open_socket(server, admin, hire, tmp_path):
    (tmp_path / "policy.toml").write_text('[queues.legal]\ngroups = ["legal"]')
    server.run("policy", "apply", tmp_path / "policy.toml")
    eve = hire(groups=["legal"])
    with eve.socket() as socket:
        admin.do(eve.path, "change", role="reviewer", email="eve@example.com")
        assert hear(socket) == {"type": "resync"}
    ((_, actor, data),) = eve.events("account.changed")
    assert (actor, data["groups"], data["email"]["to"]) == ("root", {"from": ["legal"], "to": []}, "eve@example.com")
    ((id,),) = server.sql("SELECT id FROM auth_group WHERE name = 'legal'")
    assert "out of the policy first" in admin.refusal("/people/", "remove_group", id=id)


def test_groups_are_added_and_removed_on_the_record(server, admin):
    admin.do("/people/", "add_group", name="temps")
    assert "already a group" in admin.refusal("/people/", "add_group", name="temps")
    admin.do("/people/", "remove_group", id=server.sql("SELECT id FROM auth_group WHERE name = 'temps'")[0][0])
    recorded = "SELECT type FROM reviews_event JOIN reviews_eventcontent ON event_id = id WHERE data ~ 'temps'"
    assert sorted(server.sql(recorded)) == [("group.created",), ("group.removed",)]


def test_a_revoked_token_or_session_loses_its_socket_and_others_cannot_revoke_it(server, admin, hire):
    eve = hire()
    token, laptop = eve.new_token(label="My script", decide="on"), Person(server, eve.name)
    assert token not in eve.page("/accounts/") and "My script" in admin.page(eve.path)
    ((token_id,),) = server.sql("SELECT id FROM reviews_token WHERE hint = %s AND can_decide", token[:11])
    key = laptop.cookies["hitl_session"]
    ((session_id,),) = server.sql("SELECT id FROM usersessions_usersession WHERE session_key = %s", key)
    for do, id, socket in [
        ("revoke_token", token_id, open_socket(server, token)),
        ("revoke_session", session_id, laptop.socket()),
    ]:
        with ended(socket):
            assert admin.refusal("/accounts/", do, id=id) == eve.refusal("/accounts/", do, id="x")
            eve.do("/accounts/", do, id=id)
    assert (eve.is_in, laptop.is_in) == (True, False)
    assert len(eve.events("token.created", "token.revoked", "session.revoked")) == 3


@pytest.mark.parametrize("path", ["/accounts/logout/", "/admin/logout/"])
def test_logging_out_ends_the_socket(server, path):
    iris = Person(server, "iris")
    with ended(iris.socket()):
        iris.submit(path)


def test_a_new_password_needs_the_old_and_ends_the_other_sessions(server, admin, hire):
    eve = hire()
    laptop = Person(server, eve.name)
    assert "not your current" in eve.refusal("/accounts/", "password", password="guess", new=NEW, again=NEW)
    assert "differ" in eve.refusal("/accounts/", "password", password=PASSWORD, new=NEW, again="typo")
    with ended(laptop.socket()):
        eve.do("/accounts/", "password", password=PASSWORD, new=NEW, again=NEW)
    assert "this one" in eve.page("/accounts/")
    with ended(eve.socket()):
        admin.do(eve.path, "password", password=NEW.upper())
    assert Person(server, eve.name, NEW.upper()).is_in
    assert [actor for _, actor, _ in eve.events("password.changed")] == [eve.name, "root"]
    assert admin.get("/admin/password_change/").headers["Location"] == "/accounts/#password"
    assert "your own account" in admin.refusal(admin.path, "password", password=NEW)


def test_auditors_read_and_reviewers_are_kept_out(server, admin):
    iris, ana = Person(server, "iris"), Person(server, "ana")
    for path in ("/people/", ana.path, iris.path):
        assert 'name="do"' not in iris.page(path)
        assert ana.get(path).status_code == 403
        for visitor in (iris, ana):
            assert visitor.submit(path, do="change", role="admin").status_code == 403


def test_an_admin_makes_tokens_for_services_and_not_for_people(server, admin):
    shop, ana = (Person(server, name, None) for name in ("shop", "ana"))
    assert Api(server.url, admin.new_token(shop.path)).get("/threads").is_success
    assert "cannot decide" in admin.refusal(shop.path, "issue_token", decide="on")
    assert "act as ana" in admin.refusal(ana.path, "issue_token")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"name": "ANA"}, "already an account"),
        ({"name": "system:sso"}, "valid username"),
        ({"name": "a\0b"}, "valid username"),
        ({"role": "king"}, "not a valid choice"),
        ({"email": "a@b.example\nBcc: c@d.example"}, "valid email"),
        ({"password": "short"}, "too short"),
    ],
)
def test_a_bad_account_is_refused_with_the_cause(admin, fields, words):
    assert words in admin.refusal("/people/", "add_user", **{"name": "fine", "role": "reviewer"} | fields)


def test_the_last_admin_stays_even_when_two_remove_each_other_at_once(server, admin, hire):
    server.sql("UPDATE reviews_user SET is_active = false WHERE role = 'admin' AND username <> 'root'")
    admin.do("/people/", "add_user", name="admin-with-no-password", role="admin")
    assert "last admin" in admin.refusal(admin.path, "deactivate")
    assert "last admin" in admin.refusal(admin.path, "change", role="auditor")
    rival = hire("admin")
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda a, b: a.submit(b.path, do="change", role="auditor"), (admin, rival), (rival, admin))
    server.sql("UPDATE reviews_user SET role = 'admin' WHERE username = 'root'")
    assert sorted(each.status_code for each in replies) in ([302, 403], [302, 422])
