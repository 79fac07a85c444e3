"""The example pipelines, and a person's browser session without the browser."""

import httpx

from reviews import demo
from tests.support.console import PASSWORD

CONFIG = demo.CONFIG
REFUND = {"order": "A-1", "customer": "Marta Keller", "amount": 120, "currency": "EUR", "reason": "A cracked shade."}


class Visitor(httpx.Client):
    def __init__(self, url, name, password=PASSWORD, **options):
        super().__init__(base_url=url, trust_env=False, timeout=60, **{"verify": False} | options)
        self.get("/accounts/login/")
        if name:
            self.submit("/accounts/login/", login=name, password=password)

    def submit(self, path, **fields):
        fields["csrfmiddlewaretoken"] = self.cookies["hitl_csrf"]
        return self.post(path, data=fields, headers={"Origin": str(self.base_url).rstrip("/")})

    def act(self, model, action, *ids, **fields):
        """Run one of the admin's actions."""
        return self.submit(f"/admin/reviews/{model}/", action=action, _selected_action=list(map(str, ids)), **fields)

    def page(self, path, **params):
        response = self.get(path, params=params or None)
        assert response.status_code == 200, response.text
        return response.text


def join(console, groups_by_account):
    for name, groups in groups_by_account.items():
        console.sql(
            """INSERT INTO reviews_user_groups (user_id, group_id) SELECT u.id, g.id FROM reviews_user u, auth_group g
               WHERE u.username = %s AND g.name = ANY(%s) ON CONFLICT DO NOTHING""",
            name,
            groups,
        )
