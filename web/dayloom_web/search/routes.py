"""The search's results, and the addresses of the links field, which finds and shows records in the same way."""

from functools import partial

from dayloom_web.area import Area
from dayloom_web.context import PageContext
from dayloom_web.forms import Form
from dayloom_web.rendering import render
from dayloom_web.search import links
from dayloom_web.search.hits import KINDS, Kind

FIRST_SHOWN, MORE_SHOWN = 8, 30


def _results(kind: Kind, context: PageContext, query: Form) -> str:
    """With `show` in the address, so many of one `kind` are shown alone. New words drop `show`, and so cover all.

    Each kind is a region of its own, so a service that is down hides no other's.
    """
    words, alone = query["q"].strip(), bool(query["kind"] and query.number("show"))
    if not words or (alone and query["kind"] != kind.name):
        return ""
    count = query.number("show") if alone else FIRST_SHOWN
    hits, more = kind.find(context, words, count)
    return render(
        "search/hits.html",
        kind=kind.name,
        words=words,
        hits=hits,
        alone=alone,
        more=more and (count * alone + MORE_SHOWN),
    )


_VIEWS = {
    "hits": _results,
    "linked": links.linked,
    "linking": links.linking,
    "linkable": links.linkable,
}

AREA = Area(
    views={f"{service}/{name}": partial(view, kind) for service, kind in KINDS.items() for name, view in _VIEWS.items()}
)
