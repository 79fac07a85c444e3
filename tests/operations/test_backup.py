from django.conf import settings

from tests.support import demo
from tests.support.console import eventually


def test_a_live_backup_restores_elsewhere_where_its_threads_resume_and_its_audit_verifies(fresh_console, tmp_path):
    live = fresh_console(demo.CONFIG).serve()
    shop = live.api("shop")
    refund = shop.start("refund", demo.REFUND, configurable={"stored": "encrypted"})
    contract = shop.until(shop.start("contract", {"vendor": "Halden"}), reviews=2)
    (tmp_path / "seal").write_text(live.run("audit", "seal").stdout)
    busy = [shop.start("refund", demo.REFUND, wait=0) for _ in range(10)]
    live.postgres("pg_dump", "--format=custom", "--file", tmp_path / "dump")
    live.api("ana").decide(refund, "reject")
    (tmp_path / "later seal").write_text(live.run("audit", "seal").stdout)
    live.stop()

    elsewhere = {"HITL_DATA_DIR": str(tmp_path / "data"), "HITL_SECRET_KEY": settings.SECRET_KEY}
    copy = fresh_console(demo.CONFIG, "template0", **elsewhere)
    copy.postgres("pg_restore", "--no-owner", "--single-transaction", tmp_path / "dump")
    shop, ana = map(copy.serve().api, ("shop", "ana"))
    assert ana.decide(refund)["state"]["outcome"].startswith("Refunded 120.00 EUR")
    for review in contract["reviews"]:
        ana.decide(review)
    assert shop.until(contract, status="completed")["state"]["outcome"] == "Signed."
    eventually(lambda: all(len(shop.thread(each)["reviews"]) == 1 for each in busy))
    assert copy.run("audit", "verify", "--seal", tmp_path / "seal").stdout.startswith("Intact")
    assert "rolled back" in copy.run("audit", "verify", "--seal", tmp_path / "later seal").stderr
