"""Fill a template. Everything put in one is escaped, unless the template marks it safe."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from logitpath import __version__
from logitpath.report import text
from logitpath.report.drawing import style
from logitpath.report.tables import outwards
from logitpath.wording import fill


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


def say_in_html(code: str, /, **values: Any) -> Markup:
    """The catalogue's words may hold tags; the values put into them stay text."""
    return Markup(fill(code, values, text.FORMS, escape))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(text.FORMS, outwards=outwards)
    environment.tests["known"] = text.defined
    environment.globals.update(fonts=style.FONTS, version=__version__)
    environment.globals.update(say=say_in_html, say_or=text.say_or, score_name=text.score_name)
    return environment
