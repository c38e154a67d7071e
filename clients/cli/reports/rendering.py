"""Filling the templates in `templates/`. Every value is escaped, so a bot's or a server's text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from salvo.cli.text import plain


def render(template: str, **values: object) -> bytes:
    templates = Environment(
        loader=PackageLoader("salvo.cli.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printed,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return templates.get_template(template).render(values).encode()


def _printed(value: object) -> object:
    if isinstance(value, float):
        return round(value, 2)
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value
