"""The addresses of the search, and of the links field, which finds and shows records in the same way."""

from functools import partial

from dayloom_web.area import Area
from dayloom_web.search import links, search
from dayloom_web.search.hits import KINDS

_VIEWS = {
    "hits": search.view,
    "linked": links.linked,
    "linking": links.linking,
    "linkable": links.linkable,
}

AREA = Area(
    views={f"{service}/{name}": partial(view, kind) for service, kind in KINDS.items() for name, view in _VIEWS.items()}
)
