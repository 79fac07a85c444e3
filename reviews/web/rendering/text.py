"""One piece of text: plain, Markdown, code or a diff."""

import re
import unicodedata
from collections.abc import Iterable
from html import escape
from typing import Any

import nh3
import pygments
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

# Characters that draw nothing, or reorder their neighbours. One joiner or selector after an emoji is part of it.
UNSEEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b\u200c\u200e\u200f"
    "\u2028-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0e\ufeff\uffa0\ufff0-\ufffb\U0001bca0-\U0001bca3"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]|\r(?!\n)|(?<![\u2100-\u2bff\U0001f000-\U0001faff])[\u200d\ufe0f]"
)
DIFF_LINES = (("+++", "file"), ("---", "file"), ("@@", "hunk"), ("+", "added"), ("-", "removed"), ("", "same"))


def tag(name: str, *children: str, **attributes: object) -> SafeString:
    """An element. A child that is not already HTML is shown as text. `class_` is the class."""
    pairs = "".join(f' {key.rstrip("_")}="{escape(str(value))}"' for key, value in attributes.items())
    return SafeString(f"<{name}{pairs}>{joined(children)}</{name}>")


def joined(children: Iterable[str]) -> SafeString:
    return SafeString("".join(child if isinstance(child, SafeString) else visible(child) for child in children))


def visible(text: object) -> SafeString:
    return _mark_unseen(escape(str(text)))


def spelled_out(text: object) -> str:
    """Like `visible`, for the places that take no markup."""
    return UNSEEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", str(text))


def _mark_unseen(html: str) -> SafeString:
    def mark(found: re.Match[str]) -> str:
        name = unicodedata.name(found[0], "control character").lower()
        return f'<span class="unseen" title="Hidden: {name}">U+{ord(found[0]):04X}</span>'

    return SafeString(UNSEEN.sub(mark, html))


def code(text: str, language: str) -> SafeString:
    try:
        # Lexers drop or rewrite some unseen characters.
        lexer = get_lexer_by_name("text" if UNSEEN.search(text) else language, stripnl=False)
    except ClassNotFound:
        lexer = get_lexer_by_name("text")
    body = (
        text if lexer.name == "Text only" else SafeString(pygments.highlight(text, lexer, HtmlFormatter(nowrap=True)))
    )
    return tag("pre", tag("code", body), class_="code")


def diff(text: str) -> SafeString:
    def line(content: str) -> SafeString:
        return tag("span", content, class_=next(kind for start, kind in DIFF_LINES if content.startswith(start)))

    return tag("pre", *map(line, re.split(r"\r?\n", text.removesuffix("\n"))), class_="code diff")


def _link_close(renderer: Any, tokens: list[Any], index: int, *rest: Any) -> str:
    opening = next(token for token in reversed(tokens[:index]) if token.type == "link_open")
    return "</a>" if opening.markup == "autolink" else f"</a> ({escape(' '.join(opening.attrs.values()))})"


# Nothing is fetched, and nothing hides: a link shows where it leads, and HTML and definitions stay as they were typed.
_parser = MarkdownIt("js-default", {"breaks": True}).disable(["image", "reference", "entity"])
_parser.add_render_rule("link_close", _link_close)
_parser.add_render_rule("heading_open", lambda *_: "<p><b>")
_parser.add_render_rule("heading_close", lambda *_: "</b></p>")


def markdown(text: str) -> SafeString:
    html = nh3.clean(
        _parser.render(spelled_out(text)),
        attributes={"a": {"href"}, "ol": {"start"}},
        url_schemes={"http", "https", "mailto"},
        url_relative="deny",
    )
    return tag("div", _mark_unseen(html), class_="prose")
