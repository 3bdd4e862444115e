"""Markdown that anyone may have written, as HTML that runs nothing and fetches nothing from elsewhere."""

import re
import time
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.ruler import StateBase
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup, escape

from dayloom_contract.notes import NoteRecord
from dayloom_web.markdown_links import Leads, add_link_rules, lead_links, mark_heading
from dayloom_web.markdown_vault import Images, add_vault_rules

_LINK = re.compile("https?://|mailto:", re.IGNORECASE)
# The tooltip is the true address, whatever title the author gave.
_ANCHOR = Markup('<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">')
_AS_WRITTEN = Markup(
    '<p class="quiet">This is too complex to format, so it is shown as written.</p><div class="as-written">{}</div>'
)
_MOST_SECONDS, _MOST_BLOCK_TOKENS, _MOST_ADDRESS_CHARACTERS = 2, 100_000, 2_000_000
# A preview is cut out of a longer text, which can leave half of a pair of marks, or half of a link.
_CUT_MARKS = re.compile(r"!?\[\[|\]\]|\*\*|~~|`|(?<!\S)==(?=\w)")
_CUT_LINK = re.compile(r"^([^\[\]]*)\]\([^\s)]*\)|!?\[([^\[\]]*)\]\([^\s)…]*(?=…?$)")
# What would begin a line: a heading, a quote, a fence, a rule, a callout, or a part of a table.
_RUN_IN_MARKS = re.compile(r"(?<![^\s…])(?:#{1,6}|>+(?! \d)|```\w*|[|:-]{3,}|\||\[![\w-]+\][+-]?)(?![^\s…])")
_RUN_IN_BOX = re.compile(r"(?<![^\s…])(?:[-*+] )?\[([ xX])\](?= )")
_RUN_IN_BULLET = re.compile(r"(?<![^\s…])(?:(?<!\d )[-*](?= )|[-*](?= \D))")  # Between two numbers it is arithmetic.


class _TooMuch(Exception):
    pass


class _FewTokens(list[Token]):
    def append(self, token: Token) -> None:
        if len(self) >= _MOST_BLOCK_TOKENS:
            raise _TooMuch
        super().append(token)


def _check_time(state: StateBase, *_: object) -> bool:
    """A rule that matches nothing. It comes first, so it runs at each step of the parser."""
    if time.thread_time() > state.env["until"]:
        raise _TooMuch
    return False


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINK.match(url))


def _link(_: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    return str(_ANCHOR.format(tokens[index].attrs["href"]))


def _image(_: RendererHTML, tokens: Sequence[Token], index: int, *unused: Any) -> str:
    """Loading a picture would tell its server what the user is reading, so it is a link."""
    image = tokens[index]
    return f"{_ANCHOR.format(image.attrs['src'])}Image: {escape(image.content or 'not loaded')}</a>"


def _align_by_class(state: StateCore) -> None:
    for token in state.tokens:
        if alignment := token.attrs.pop("style", None):  # The page's policy forbids inline styles.
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")


_parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
_parser.add_render_rule("link_open", _link)
_parser.add_render_rule("image", _image)
add_link_rules(_parser)
add_vault_rules(_parser)
_parser.block.ruler.before("table", "time", _check_time, {"alt": ["paragraph", "reference", "blockquote", "list"]})
_parser.inline.ruler.before("text", "time", _check_time)
_parser.core.ruler.push("align_by_class", _align_by_class)


_links_only = _Parser("zero")
_links_only.add_render_rule("link_open", _link)
add_link_rules(_links_only)


def markdown(
    text: str,
    leads: Leads | None = None,
    heading: str = "",
    images: Images | None = None,
    note: NoteRecord | None = None,
) -> Markup:
    """Without `leads`, a `[[link]]` is a search for its note. The page scrolls to `heading`. A tick changes `note`."""
    if (tokens := _tokens(text)) is None:
        return _AS_WRITTEN.format(text)
    if leads:
        lead_links(tokens, leads)
    if heading:
        mark_heading(tokens, heading)
    return Markup(_parser.renderer.render(tokens, _parser.options, {"images": images, "note": note}))


def with_links(texts: Sequence[str], leads: Leads) -> list[Markup]:
    """Plain texts, in which only `[[links]]` and addresses count."""
    parsed = [_links_only.parseInline(text) for text in texts]
    lead_links([token for tokens in parsed for token in tokens], leads)
    return [Markup(_links_only.renderer.render(tokens, _links_only.options, {})) for tokens in parsed]


def plain(text: str) -> str:
    """The words without their Markdown, for a preview."""
    if (tokens := _tokens(_CUT_LINK.sub(r"\1\2", text))) is None:
        return text
    blocks = (block.children or [block] for block in tokens)
    return " ".join("".join(map(_words, block)) for block in blocks)


def plain_snippet(snippet: str) -> str:
    """The same for a search's snippet, whose lines the service has run together."""
    boxes = _RUN_IN_BOX.sub(lambda found: "☐" if found[1] == " " else "☑", snippet)
    return plain(_RUN_IN_BULLET.sub("·", " ".join(_RUN_IN_MARKS.sub(" ", boxes).split())).lstrip("· "))


def _words(token: Token) -> str:
    if token.type == "vault_image":
        return str(token.attrs["alt"])
    if token.type == "text":
        return _CUT_MARKS.sub("", token.content)
    return " " if token.type.endswith("break") else token.content


def _tokens(text: str) -> list[Token] | None:
    """None if the text is too much work. A short text can stand for millions of table cells, or huge links."""
    state = StateCore(text, _parser, {"until": time.thread_time() + _MOST_SECONDS})
    state.tokens = _FewTokens()
    try:
        _parser.core.process(state)
    except _TooMuch:
        return None
    inline = (each for block in state.tokens for each in block.children or ())
    addresses = sum(len(str(each.attrs.get("href") or each.attrs.get("src") or "")) for each in inline)
    return state.tokens if addresses <= _MOST_ADDRESS_CHARACTERS else None
