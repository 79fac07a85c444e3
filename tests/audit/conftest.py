from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support import demo, site


@pytest.fixture(scope="package")
def office(django_db_setup):
    """The example pipelines, with an edited refund, a rejected one and one that waits."""
    with site.fresh_console(Path(__file__).with_name("project") / "langgraph.json") as console:
        shop, ana, ben = map(console.serve().api, ("shop", "ana", "ben"))
        edited, rejected, waiting = (
            shop.start("refund", demo.REFUND | {"customer": name})["reviews"][0]
            for name in ("Marta", "<b>Omar", "Lena")
        )
        ana.answer(edited, demo.REFUND | {"customer": "Marta", "amount": 95.5}, comment="=1+1 is what shipping cost")
        assert ben.vote(edited).status_code == 409
        ben.decide(rejected, "reject")
        console.reviews = SimpleNamespace(edited=edited, rejected=rejected, waiting=waiting)
        yield console


@pytest.fixture(scope="package")
def iris(office):
    return demo.Visitor(office.url, "iris")
