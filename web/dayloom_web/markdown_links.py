"""The links that CommonMark lacks: `[[Plan#Costs|label]]`, `[label](Plan.md)`, and a bare web address."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any
from urllib.parse import unquote, urlencode

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

# Gives the address of each target that it knows. One under /page is the editor of a note that is missing.
Leads = Callable[[Sequence[str]], Mapping[str, str]]

# One with `!` before it is mostly an attachment, and stays text.
_WIKILINK = re.compile(r"(?<!!)\[\[(?P<target>[^\[\]|\n]{1,500})(?:\|(?P<label>[^\[\]\n]{1,500}))?\]\](?!\()")
_FILE_LINK = re.compile(r"(?<!!)\[(?P<label>[^\[\]\n]{1,500})\]\(<?(?P<file>[^()<>:\n]{1,500}\.md(?:#[^()<>\n]*)?)>?\)")
_HEADING = re.compile(r"#(?=\S)")  # Not in a title such as `C# notes`.
_SCHEME = re.compile(r"(?<![a-z0-9])https?\Z", re.IGNORECASE)
_ADDRESS = re.compile(r"://[^\W_][^\s<>\"`\[\]]{0,2000}")
_CLOSING = ".,;:!?*_~'’”»…。，"
_LINK = Markup('<a href="{}">{}</a>')
_MISSING = Markup('<button type="button" class="missing-note" data-open="{}" title="Make this note">{}</button>')


def name_and_heading(target: str) -> tuple[str, str]:
    name, *headings = _HEADING.split(target)
    return name.strip(), headings[-1].strip() if headings else ""


def add_link_rules(parser: MarkdownIt) -> None:
    parser.inline.ruler.before("link", "note_link", _read_note_link)
    parser.inline.ruler.before("link", "bare_address", _read_address)
    parser.add_render_rule("note_link", _note_link)
    parser.add_render_rule("scroll_here", _scroll_here)


def lead_links(blocks: Sequence[Token], leads: Leads) -> None:
    links = [each for block in blocks for each in block.children or () if each.type == "note_link"]
    found = leads(list(dict.fromkeys(each.info for each in links)))
    for link in links:
        if link.info in found:
            link.attrs["href"] = found[link.info]


def mark_heading(blocks: Sequence[Token], heading: str) -> None:
    """By its letters and digits, since links spell a heading both as `Next steps` and as `next-steps`."""
    for opening, block in pairwise(blocks):
        if opening.type == "heading_open" and block.children and _letters(block.content) == _letters(heading):
            block.children.insert(0, Token("scroll_here", "", 0))
            return


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _read_note_link(state: StateInline, silent: bool) -> bool:
    found = _WIKILINK.match(state.src, state.pos, state.posMax) or _FILE_LINK.match(state.src, state.pos, state.posMax)
    if not found or state.linkLevel:
        return False
    target = (found["target"] if found.re is _WIKILINK else unquote(found["file"]).replace("\0", "")).strip()
    if not target:
        return False
    if not silent:
        token, name = state.push("note_link", "a", 0), name_and_heading(target)[0]
        token.content, token.info = found["label"] or target, target
        token.attrs["href"] = f"/notes?{urlencode({'q': name.rpartition('/')[2].removesuffix('.md'), 'named': name})}"
    state.pos = found.end()
    return True


def _read_address(state: StateInline, silent: bool) -> bool:
    """It runs at the colon, when the scheme has been read as text. Closing punctuation is the sentence's."""
    found = _ADDRESS.match(state.src, state.pos, state.posMax)
    if silent or state.linkLevel or not found or not (scheme := _SCHEME.search(state.pending[-6:])):
        return False
    rest = found[0].rstrip(_CLOSING)
    while rest.endswith(")") and rest.count(")") > rest.count("("):
        rest = rest[:-1].rstrip(_CLOSING)
    state.pending = state.pending[: -len(scheme[0])]
    state.push("link_open", "a", 1).attrs["href"] = state.md.normalizeLink(scheme[0] + rest)
    state.push("text", "", 0).content = scheme[0] + rest
    state.push("link_close", "a", -1)
    state.pos += len(rest)
    return True


def _note_link(_: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    href = str(tokens[index].attrs["href"])
    return str((_MISSING if href.startswith("/page/") else _LINK).format(href, tokens[index].content))


def _scroll_here(*_: Any) -> str:
    return "<scroll-here></scroll-here>"
