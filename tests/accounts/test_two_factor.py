import pytest
from websockets.exceptions import InvalidStatus

from tests.accounts.helpers import Person, code, ended, recovery_codes, text_of, web_process
from tests.support.console import PASSWORD

ENROL, CODE = "/accounts/two-factor/", "/accounts/login/code/"


def enrol(person, **fields):
    key = text_of(person.get(ENROL), 'id="key"')
    return key, recovery_codes(person.submit(ENROL, code=code(key), **fields))


def test_once_it_is_on_a_login_needs_a_code_and_each_works_once(server, admin, hire):
    eve = hire()
    assert enrol(eve, password="guess")[1] == []
    with ended(Person(server, eve.name).socket()):
        key, codes = enrol(eve, password=PASSWORD)
    assert len(codes) == 10
    stored = str(server.sql("SELECT data FROM mfa_authenticator"))
    assert key not in stored and stored.count("gAAAA") >= 2

    for once in (code(key), codes[0]):
        phone, thief = Person(server, eve.name), Person(server, eve.name)
        assert not phone.is_in
        phone.submit(CODE, code=once)
        assert "Incorrect code" in thief.submit(CODE, code=once).text
        assert (phone.is_in, thief.is_in) == (True, False)
    assert eve.events("login.failed")[-1][2]["reason"] == "Wrong two-factor code."

    renewed = recovery_codes(eve.do("/accounts/", "renew_codes", code=codes[1]))
    assert "Incorrect code" in eve.refusal("/accounts/", "disable_two_factor", code=codes[2])
    eve.do("/accounts/", "disable_two_factor", code=renewed[0])
    assert Person(server, eve.name).is_in
    assert len(eve.events("two_factor.enabled", "two_factor.codes_renewed", "two_factor.disabled")) == 3


def test_where_it_is_required_nothing_opens_without_it(server, admin, hire):
    eve = hire()
    with web_process(server, HITL_TOTP="required") as strict:
        earlier = Person(strict, eve.name, None)
        earlier.cookies = eve.cookies
        assert not earlier.is_in
        with pytest.raises(InvalidStatus), earlier.socket():
            pass

        eve = Person(strict, eve.name)
        assert not eve.is_in and "This console requires it" in eve.page(ENROL)
        assert len(enrol(eve)[1]) == 10
        assert (eve.is_in, earlier.is_in) == (True, False)
        assert Person(strict, eve.name).get(ENROL).headers["Location"].startswith("/accounts/login/")
        with ended(eve.socket()):
            admin.do(eve.path, "reset_two_factor")
        assert eve.events("two_factor.disabled")[0][1] == "root"
