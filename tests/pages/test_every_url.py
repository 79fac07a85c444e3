"""Every URL of the site, against every role. A new URL needs a line in the table."""

import re
from urllib.parse import parse_qsl

import pytest
from django.urls import URLResolver, get_resolver, resolve

from tests.support.demo import Visitor

# The review is in a queue that only Ben is in. Shop started its thread.
ROLES = {
    "anonymous": None,
    "other service": "crm",
    "service": "shop",
    "outsider": "ana",
    "reviewer": "ben",
    "auditor": "iris",
    "admin": "root",
}
ADMIN_MODELS = ["user", "token", "trigger", "subscription", "receipt", "delivery", "worker"]
ADMIN_MODELS += ["thread", "review", "event"]

# "in" is a redirect to the login. A POST's fields follow its "?", and are chosen to change nothing that others see.
TABLE = """
                                                         anon other service outsider reviewer auditor admin
GET  /                                                   in   200  200  200  200  200  200
GET  /reviews/{review}/                                  in   404  200  404  200  200  200
POST /reviews/{review}/?verdict=approve&digest=stale     in   404  403  404  409  403  409
POST /reviews/{review}/?do=comment&comment=Hello         in   404  403  404  302  403  302
POST /reviews/{review}/claim/?do=release                 in   404  403  404  302  403  302
GET  /reviews/{review}/outcome/                          in   404  200  404  200  200  200
POST /reviews/bulk/?verdict=reject&review={review}       in   403  403  200  200  403  200
GET  /values/review/{review}/                            in   404  200  404  200  200  200
GET  /values/inputs/{review}/                            in   404  200  404  200  200  200
GET  /values/thread/{thread}/                            in   404  200  404  200  200  200
GET  /values/event/{event}/                              in   404  200  404  200  200  200
GET  /threads/                                           in   200  200  200  200  200  200
GET  /threads/{thread}/                                  in   404  200  404  200  200  200
POST /threads/{thread}/?do=retry                         in   404  409  404  409  403  409
GET  /pipelines/                                         in   200  200  200  200  200  200
POST /pipelines/?pipeline=stop                           in   302  302  302  302  403  302
POST /pipelines/hold/?pipeline=stop&do=release           in   403  403  403  403  403  422
POST /pipelines/hold/?pipeline=none&do=hold              in   403  403  403  403  403  404
GET  /policy/                                            in   403  403  403  403  200  200
POST /policy/?do=apply&based_on=0&text=nonsense          in   403  403  403  403  403  200
GET  /policy/1/                                          in   403  403  403  403  200  200
GET  /audit/                                             in   403  403  403  403  200  200
GET  /audit/events.csv                                   in   403  403  403  403  200  200
GET  /audit/sealed.jsonl                                 in   403  403  403  403  200  200
GET  /audit/reviews/{review}/                            in   403  403  403  403  200  200
GET  /insights/                                          in   403  403  403  403  200  200
GET  /insights/reviews/                                  in   403  403  403  403  200  200

GET  /accounts/login/                                    200  302  302  302  302  302  302
GET  /accounts/logout/                                   302  200  200  200  200  200  200
GET  /accounts/                                          in   200  200  200  200  200  200
GET  /accounts/login/code/                               in   302  302  302  302  302  302
GET  /accounts/inactive/                                 200  200  200  200  200  200  200
GET  /accounts/two-factor/                               in   200  200  200  200  200  200
GET  /accounts/sso/                                      404  404  404  404  404  404  404
GET  /accounts/sso/callback/                             404  404  404  404  404  404  404
GET  /people/                                            in   403  403  403  403  200  200
POST /people/?do=add_group&name=                         in   403  403  403  403  403  422
GET  /people/1/                                          in   403  403  403  403  200  200
POST /people/1/?do=change&role=none                      in   403  403  403  403  403  422

GET  /api/v1/                                            404  404  404  404  404  404  404
GET  /api/v1/nothing                                     404  404  404  404  404  404  404
GET  /api/v1/docs                                        200  200  200  200  200  200  200
GET  /api/v1/openapi.json                                200  200  200  200  200  200  200
GET  /api/v1/threads                                     401  200  200  200  200  200  200
POST /api/v1/threads?pipeline=none&input=x               401  422  422  422  422  403  422
GET  /api/v1/threads/{thread}                            401  404  200  404  200  200  200
POST /api/v1/threads/{thread}/input?input=x              401  404  409  404  403  403  409
POST /api/v1/threads/{thread}/retry                      401  404  409  404  409  403  409
POST /api/v1/threads/{ended}/cancel                      401  404  409  404  403  403  409
GET  /api/v1/reviews                                     401  200  200  200  200  200  200
GET  /api/v1/reviews/{review}                            401  404  200  404  200  200  200
POST /api/v1/reviews/{review}/decisions?verdict=approve&digest=stale  401  404  403  404  409  403  409
GET  /api/v1/audit                                       401  200  200  200  200  200  200
POST /hooks/guarded                                      401  401  401  401  401  401  401
GET  /healthz                                            200  200  200  200  200  200  200
GET  /readyz                                             200  200  200  200  200  200  200
GET  /metrics                                            401  403  403  403  403  200  200

GET  /admin/                                             in   in   in   in   in   200  200
GET  /admin/login/                                       in   403  403  403  403  302  302
GET  /admin/logout/                                      302  302  302  302  302  405  405
GET  /admin/password_change/                             in   in   in   in   in   302  302
GET  /admin/password_change/done/                        in   in   in   in   in   200  200
GET  /admin/autocomplete/                                in   in   in   in   in   403  403
GET  /admin/jsi18n/                                      in   in   in   in   in   200  200
GET  /admin/r/0/0/                                       in   in   in   in   in   404  404
GET  /admin/nothing                                      in   in   in   in   in   404  404
GET  /admin/reviews/                                     in   in   in   in   in   200  200
GET  /admin/reviews/{model}/                             in   in   in   in   in   200  200
GET  /admin/reviews/{model}/add/                         in   in   in   in   in   403  403
GET  /admin/reviews/{model}/0/                           in   in   in   in   in   302  302
GET  /admin/reviews/{model}/0/change/                    in   in   in   in   in   302  302
GET  /admin/reviews/{model}/0/history/                   in   in   in   in   in   302  302
GET  /admin/reviews/{model}/0/delete/                    in   in   in   in   in   403  403
GET  /admin/reviews/review/{review}/change/              in   in   in   in   in   200  200
"""
SECRET = "Buy fifty servers?"


def lines(**ids):
    for method, address, *expected in (line.split() for line in TABLE.splitlines()[2:] if line):
        for model in ADMIN_MODELS if "{model}" in address else [None]:
            path, _, fields = address.format(model=model, **ids).partition("?")
            yield method, path, dict(parse_qsl(fields)), dict(zip(ROLES, expected, strict=True))


def routes(patterns, prefix=""):
    for each in patterns:
        route = prefix + (str(each.pattern).removeprefix("^") if prefix else str(each.pattern))
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def test_no_url_is_missing_from_the_table():
    id = "00000000-0000-0000-0000-000000000000"
    covered = {resolve(path).route for _, path, *_ in lines(review=id, thread=id, ended=id, event=1)}
    assert set(routes(get_resolver().url_patterns)) - covered == set()


@pytest.fixture
def ids(server, api, policy):
    asked = {"ask": {"title": SECRET, "data": {"servers": 50}}}
    thread, ended = (server.api("shop").start("approval", asked) for _ in range(2))
    api.decide(ended)
    server.run("trigger", "add", "guarded", "--pipeline", "stop")
    # A service has no password unless someone gives it one, and then its role must still hold.
    server.sql(
        """UPDATE reviews_user SET password = (SELECT password FROM reviews_user WHERE username = 'ana')
           WHERE role = 'service'"""
    )
    review, event = thread["reviews"][0]["id"], api.events(thread)[0]["id"]
    return {"review": review, "thread": thread["id"], "ended": ended["id"], "event": event}


def ask(server, visitor, name, method, path, fields):
    if re.match("/(api|hooks|metrics)", path):
        headers = {"Authorization": f"Bearer {server.tokens[name]}"} if name else {}
        return visitor.request(method, path, json=fields or None, headers=headers)
    return visitor.submit(path, **fields) if method == "POST" else visitor.get(path)


def outcome(reply):
    return "in" if "/login/" in reply.headers.get("Location", "") else str(reply.status_code)


def test_each_role_gets_what_the_table_says_and_outsiders_learn_nothing(server, ids):
    wrong = []
    for role, name in ROLES.items():
        visitor = Visitor(server.url, name)
        for method, path, fields, expected in lines(**ids):
            reply = ask(server, visitor, name, method, path, fields)
            if outcome(reply) != expected[role]:
                wrong.append(f"{method} {path} gave {role} {outcome(reply)}, not {expected[role]}")
            if role in ("anonymous", "other service", "outsider") and SECRET in reply.text:
                wrong.append(f"{method} {path} showed the review to {role}")
        visitor.close()
    assert not wrong, "\n".join(wrong)
