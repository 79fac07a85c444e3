import re

import pytest
from playwright.sync_api import expect

from reviews.policy import parse
from tests.pages.browsing import NARROW, SEEDS, button, check, expect_outcome, field, post, visit
from tests.support.console import ROOT

EDITOR = "Policy, as TOML"


def test_the_starter_does_nothing_until_its_lines_are_uncommented():
    starter = (ROOT / "templates/policy/starter.toml").read_text()
    assert parse(starter).rules == []
    assert len(parse(re.sub(r"(?m)^# (?=\[|\w+ = )", "", starter)).rules) == 2


@pytest.mark.usefixtures("policy")
def test_an_admin_corrects_tests_and_applies_a_draft(api, browse):
    api.decide(api.start("question", {"ask": "Wipe the disks?", "wipe": True}), "reject")
    page, draft = browse("root"), '\n[[rules]]\nname = "wipes"\nwhen = "has(input.wipe)"\nauto = "approve"\n'
    page.goto("/policy/")
    field(page, EDITOR).fill(mistyped := draft.replace("auto", "autto"))
    button(page, "Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("Line 5, rules #1 autto: there is no such key")
    expect(page.locator("#gutter .bad")).to_have_text("5")
    expect(field(page, EDITOR)).to_have_value(mistyped)

    field(page, EDITOR).fill(draft)
    button(page, "Test").click()
    expect(page.locator("#rehearsal")).to_contain_text("approved 1 automatically, of which people rejected 1")
    expect(page.locator("#rehearsal a")).to_have_text("Wipe the disks?")
    check(page)
    assert api.start("question", {"ask": "Yet?", "wipe": True})["status"] == "paused"

    button(page, "Apply").click()
    page.wait_for_url(re.compile(r"/policy/\d+/"))
    expect(page.locator(".diff .added")).to_contain_text(['+name = "wipes"'])
    assert api.start("question", {"ask": "Now?", "wipe": True})["status"] == "completed"

    iris = browse("iris", viewport=NARROW, color_scheme="dark")
    iris.goto("/policy/")
    expect(iris.locator("main .code")).to_contain_text("wipes")
    expect(button(iris, "Apply")).to_have_count(0)
    check(iris)


@pytest.mark.usefixtures("policy")
def test_a_draft_does_not_silently_undo_another_admins_version(browse):
    page = browse("root")
    page.goto("/policy/")
    version = page.locator("[name=based_on]").input_value()
    assert post(page, "/policy/", do="apply", text="# Theirs", based_on=version).status == 302
    field(page, EDITOR).fill("# Mine")
    button(page, "Test").click()
    page.locator("#rehearsal").wait_for()
    button(page, "Apply").click()
    expect(page.get_by_role("alert")).to_contain_text("while you were editing")
    expect(page.locator(".diff .removed")).to_have_text("-# Theirs")
    button(page, "Apply").click()
    expect(page).to_have_url(f"/policy/{int(version) + 2}/")


def test_every_page_says_that_a_pipeline_is_held_until_it_is_released(api, browse):
    first, second = (api.start("email", SEEDS["email"]) for _ in range(2))
    paths = (f"/threads/{first['id']}/", "/threads/", "/pipelines/")
    page, root = visit(browse("ana"), first), visit(browse("root"), "/pipelines/")
    others = [visit(browse("ben"), path) for path in paths]
    button(root, "Hold email").click()
    root.keyboard.type("<b>Wrong template")
    button(root, "Put on hold").click()
    for notice in (page.locator("#standing"), page.locator("#holds"), *(each.locator(".hold") for each in others)):
        expect(notice).to_contain_text(re.compile("email is on hold by root .*: “<b>Wrong template”"))
    check(page)

    button(page, "Approve").click()
    expect(page.locator("#toasts")).to_contain_text("nothing runs while root has email on hold")
    assert api.thread(first, wait=0)["status"] == "queued"
    button(root, "Release email").click()
    expect(others[0].locator("#status")).to_have_text("completed")
    for each in (page, *others):
        expect(each.locator(".hold")).to_have_count(0)
    button(page, "Approve").click()
    expect_outcome(page)
    assert api.thread(second)["status"] == "completed"
