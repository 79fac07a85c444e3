"""Reading numbers, drawing values and building forms, none of which needs a browser."""

import html
import json
import re
from collections import Counter
from urllib.parse import parse_qs, urlsplit

import pytest
from django.http import QueryDict
from django.template.loader import render_to_string
from django.utils.html import strip_tags
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.errors import Invalid
from reviews.formats import Call
from reviews.jsondata import ABSENT
from reviews.web.forms.editor import Editor
from reviews.web.forms.numbers import read_number
from reviews.web.rendering.changes import changes
from reviews.web.rendering.values import Renderer

KEYS = st.sampled_from(
    ["to", "subject", "body", "role", "content", "amount", "currency", "sql", "items", "tool_calls", ""]
)
LEAVES = (
    st.none() | st.booleans() | st.integers(-9, 2**62) | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)
VALUES = st.recursive(
    LEAVES | st.sampled_from(["user", "EUR"]),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=15,
)


@pytest.mark.parametrize(
    ("typed", "number"),
    {"1250": 1250, "12,50": 12.5, "1,250.50": 1250.5, "1.250,50": 1250.5, "1 250": 1250, "1,250,000": 1250000,
     "0,125": 0.125, "3.141": 3.141, "-7": -7, "1e3": 1000.0, "9007199254740993": 2**53 + 1}.items(),
)  # fmt: skip
def test_a_number_is_read_as_it_was_meant(typed, number):
    assert repr(read_number(typed)) == repr(number)


@pytest.mark.parametrize(
    "typed",
    ["1,250", "1.250", "12,000", "1,2,3", "nan", "1e999", "9" * 5000, "0." + "1" * 30, "€5"],
    ids=lambda each: each[:9],
)
def test_a_doubtful_number_is_refused(typed):
    with pytest.raises(Invalid):
        read_number(typed)


@pytest.mark.parametrize(
    ("value", "show", "expected"),
    [
        (1234.5, "money:EUR", "1,234.50 <small>EUR"),
        (0.125, "money:EUR", "0.125 <small>EUR"),
        (500, "money:JPY", "500 <small>JPY"),
        ("lots", "money:EUR", ">lots<"),
        ("**bold**", None, "<strong>bold</strong>"),
        ("**bold**", "text", ">**bold**<"),
        ("import os", "code:python", '<span class="kn">import</span>'),
        ("DELETE FROM users", None, '<span class="k">DELETE</span>'),
        ("@@ -1 +1 @@\n-a\n+b", None, '<span class="added">+b</span>'),
        ([{"a": 1}, {"b": 2}], None, '<th title="b">B</th>'),
        ({"to": "a", "subject": "b", "body": "c"}, None, 'class="letter"'),
    ],
)
def test_show_chooses_the_rendering_and_common_shapes_need_none(value, show, expected):
    assert expected in Renderer(show={"x": show}).render(value, ("data", "x"))


def test_following_every_link_shows_every_value():
    value = {"mail": {"to": "w0", "subject": "w1", "bcc": "w2", "files": ["w3"]}, "long": "w4 " + "." * 30_000 + " w5"}
    value |= {f"key{n}": [{"cell": f"w{n}"}] for n in range(6, 150)} | {"list": [f"w{n}" for n in range(150, 400)]}
    value["deep"] = json.loads("[" * 200 + '"w400"' + "]" * 200)
    seen, links = set(), [((), 0)]
    while links:
        path, start = links.pop()
        part = value
        for key in path:
            part = part[key]
        drawn = Renderer("/part/", budget=40, depth=len(path)).render(part, path, start=start)
        seen |= set(re.findall(r"w\d+", strip_tags(drawn.replace("<", " <"))))
        queries = (parse_qs(urlsplit(html.unescape(href)).query) for href in re.findall('href="(.*?)"', drawn))
        links += [(tuple(json.loads(query["at"][0])), int(query["start"][0])) for query in queries]
    assert seen == {f"w{n}" for n in range(401)}


@settings(deadline=None, derandomize=True)
@given(VALUES)
def test_any_value_is_drawn_and_comes_back_from_its_form_unchanged(value):
    assert Renderer("/part/").render(value).startswith("<")
    posted = QueryDict(mutable=True)
    for field in Editor("v", "Value", None, value, QueryDict()).root.walk():
        if field.kind == "list":
            posted.setlist(field.name, [*map(str, field.children), ""])
        else:
            posted[field.name] = field.text.replace("\n", "\r\n")
    assert json.dumps(Editor("v", "Value", None, value, posted).value) == json.dumps(value)


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/N", "$defs": {"N": {"properties": {"a": {"$ref": "#/$defs/N"}, "b": {"$ref": "#/$defs/N"}}}}},
        {"$ref": "#/$defs/N", "$defs": {"N": {"$ref": "#/$defs/N"}}},
        {"type": "object", "properties": {"a": True, "b": {"type": 5}, "c": {"$ref": "#/none"}}, "required": 1},
        {"type": ["array", "null"], "items": [], "enum": "x"},
    ],
)
def test_a_recursive_or_faulty_schema_still_gives_a_form(schema):
    editor = Editor("v", "Value", schema, ABSENT, QueryDict())
    assert 'name="v' in render_to_string("forms/editor.html", {"editor": editor})


def test_a_record_that_looks_like_a_message_still_shows_its_other_fields():
    staff = [{"role": "user", "content": "Grant access", "account": "mallory", "is_admin": False, "artifact": None}]
    shown = strip_tags(Renderer("/values/").render(staff))
    assert ("mallory" in shown, "false" in shown, "Artifact" in shown) == (True, True, False)


@pytest.mark.parametrize(
    ("amount", "shown"), [("1.250", "1.250"), ("5000", "5000"), ("19.90", "19.90 EUR"), (5000, "5,000.00 EUR")]
)
def test_an_amount_that_is_text_keeps_its_digits(amount, shown):
    assert strip_tags(Renderer().render({"amount": amount, "currency": "EUR"})) == f"Amount{shown}CurrencyEUR"


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        (480.0, 400, "480.00 EUR → 400.00 EUR"),
        (0.125, 0.12, "0.125 EUR → 0.12 EUR"),
        (480.0, 480, "480.0 → 480"),
        ("19.90", 18.5, '"19.90" → 18.5'),
        (5, None, "5.00 EUR → null"),
    ],
)
def test_a_changed_amount_is_money_unless_that_hides_a_difference(before, after, shown):
    (change,) = changes(*({"amount": each, "currency": "EUR"} for each in (before, after)))
    assert html.unescape(strip_tags(change.html)) == shown


@pytest.mark.parametrize(("amount", "shown"), [(480.0, "480.00 EUR"), (0.125, "0.125 EUR"), ("1.250", "1.250, EUR")])
def test_a_calls_title_gives_money_with_every_digit(amount, shown):
    assert Call("pay", {"to": "A", "amount": amount, "currency": "EUR"}, "", [], {}).summary == f"pay (A, {shown})"


@pytest.mark.parametrize(
    ("content", "is_drawn"), [('{"a": "<b>"}', True), ('{"a": 1, "a": 2}', False), ('{"a": 1.10}', False), ("{", False)]
)
def test_a_tools_result_is_drawn_as_a_record_if_that_loses_nothing(content, is_drawn):
    shown = Renderer("/values/").render([{"role": "tool", "content": content}])
    assert ("<dt" in shown, "<b>" in shown) == (is_drawn, False)


def test_a_removed_item_is_one_change_and_an_amount_after_it_keeps_its_currency():
    lines = [{"amount": n, "currency": "EUR"} for n in range(5000)]
    found = changes(lines, [*lines[1:-1], {"amount": 1, "currency": "EUR"}])
    assert [(each.place, html.unescape(strip_tags(each.html))) for each in found] == [
        ("item 1", '{"amount": 0, "currency": "EUR"}'),
        ("item 4999 / Amount", "4,999.00 EUR → 1.00 EUR"),
    ]


@given(st.lists(st.integers(0, 3)), st.lists(st.integers(0, 3)))
def test_the_changes_to_a_list_account_for_all_that_it_gained_and_lost(before, after):
    found = [each.difference for each in changes(before, after)]
    kept = [
        Counter(side) - Counter(getattr(each, name) for each in found)
        for name, side in (("before", before), ("after", after))
    ]
    assert (kept[0], bool(found)) == (kept[1], before != after)


def test_many_changes_to_one_field_hide_none_to_another():
    before, after = ({"lines": [{"net": n + more, "to": "A"} for n in range(900)]} for more in (0, 0.5))
    after["lines"][-1]["to"] = "B"
    shown = strip_tags(render_to_string("review/changes.html", {"changes": changes(before, after)}))
    assert all(words in shown for words in ("item 900 / To", "650 more changes to Lines / Net"))


def test_an_edit_to_a_long_text_is_shown_with_a_little_of_what_surrounds_it():
    text = "".join(f"Clause {n} applies.\n" for n in range(50_000))
    (change,) = changes(text, text.replace("Clause 9000 applies", "Clause 9000 never applies"))
    assert len(change.html) < 1200
    assert re.search(r"Clause 9000.*<ins>.*never", change.html)
