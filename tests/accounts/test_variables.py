import pytest
from django.core.exceptions import ImproperlyConfigured

from hitl_site import variables

OIDC = {"OIDC_ISSUER": "https://id.example", "OIDC_CLIENT_ID": "a", "OIDC_CLIENT_SECRET": "hush"}


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (OIDC, "also needs HITL_OIDC_ROLES"),
        (OIDC | {"OIDC_ROLES": "admin=ops"}, "HITL_OIDC_ROLES must be a JSON object"),
        (OIDC | {"OIDC_ROLES": '{"ops": "admin"}'}, "keys of HITL_OIDC_ROLES"),
        (OIDC | {"OIDC_ROLES": '{"admin": "ops"}', "OIDC_ISSUER": "http://id.example"}, "must be like https"),
        ({"SMTP_URL": "smtp://a:hush@mail.example:port"}, "HITL_SMTP_URL must be like"),
        ({"SMTP_URL": "smtp://mail.example"}, "also needs HITL_EMAIL_FROM"),
        ({"CHAT": '{"finance": "slak://hush"}'}, "URL for 'finance'"),
    ],
)
def test_a_bad_variable_is_named_without_its_secret(monkeypatch, env, words):
    for name, value in env.items():
        monkeypatch.setenv(f"HITL_{name}", value)
    with pytest.raises(ImproperlyConfigured, match=words) as refusal:
        variables.single_sign_on(), variables.mail_server(), variables.chats()
    assert "hush" not in str(refusal.value)


def test_mail_to_another_machine_is_encrypted_unless_asked_otherwise(monkeypatch):
    monkeypatch.setenv("HITL_EMAIL_FROM", "Console <console@example.com>")
    for scheme, expected in [("smtp", (587, True, False)), ("smtps", (465, False, True)), ("smtp+plain", (25, 0, 0))]:
        monkeypatch.setenv("HITL_SMTP_URL", f"{scheme}://me:p%40ss@mail.example")
        server = variables.mail_server()
        assert (server["port"], server["use_tls"], server["use_ssl"], server["password"]) == (*expected, "p@ss")
