"""Fill a template. Everything put in one is escaped, unless the template marks it safe."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from logitpath import __version__
from logitpath.report import style, text

FILTERS = (
    *(text.brief, text.count, text.fixed, text.listing, text.named, text.number),
    *(text.p_value, text.percent, text.plural, text.ratio, text.score),
)


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update({function.__name__: function for function in FILTERS})
    environment.tests["known"] = text.defined
    environment.globals.update(fonts=style.FONTS, version=__version__)
    return environment
