"""Self-contained HTML pages. Every value that goes into one is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from tfcancer import __version__


def percent(share: float | None) -> str:
    if share is None or share != share:
        return ""
    return ">99%" if share > 0.995 else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


@cache
def _environment() -> Environment:
    loader = PackageLoader(__name__, "")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, auto_reload=False
    )
    environment.filters["thousands"] = "{:,}".format
    environment.filters["percent"] = percent
    environment.filters["figure"] = lambda value: "" if value is None or value != value else f"{value:.3f}"
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(version=__version__, **values)
