"""One HTML page that needs nothing else: no script, no font, no request.

Plain strings are always escaped. Only what `tag` made counts as markup.
"""

from html import escape

from salvo.cli.text import plain

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2430; --faint: #5b6675; --rule: #dde2e9;
  --tone0: #1f66b3; --tone1: #c75a10; }
@media (prefers-color-scheme: dark) { :root { --paper: #14181f; --ink: #e6eaf0; --faint: #9aa5b4;
  --rule: #2e3642; --tone0: #5da6f2; --tone1: #f2994e; } }
body { background: var(--paper); color: var(--ink); font: 16px/1.5 system-ui, sans-serif;
  max-width: 68rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; line-height: 1.2; }
h2 { font-size: 1.25rem; margin: 2rem 0 .5rem; padding-top: 1rem; border-top: 1px solid var(--rule); }
h3 { font-size: 1rem; margin: 1.25rem 0 .25rem; }
p { margin: .25rem 0; }
.lead { font-size: 1.2rem; font-weight: 600; }
.note, figcaption { color: var(--faint); font-size: .875rem; }
.row { display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(15rem, 1fr)); }
figure { margin: .5rem 0; }
svg { display: block; width: 100%; }
svg text { fill: var(--faint); font-size: 12px; text-anchor: middle; dominant-baseline: central; }
svg .end { text-anchor: end; }
svg .ink { fill: var(--ink); font-size: 11px; }
svg .paper { fill: var(--paper); font-size: 11px; font-weight: 600; }
.rule { stroke: var(--rule); fill: none; }
.tone0 { fill: var(--tone0); color: var(--tone0); }
.tone1 { fill: var(--tone1); color: var(--tone1); }
"""


class Html(str):
    """Markup that is safe to put in a page as it is."""


def tag(name: str, *children: str, **attributes: str | float) -> Html:
    """An element. Write `class_` for `class`, and `fill_opacity` for `fill-opacity`."""
    written = ""
    for key, value in attributes.items():
        text = escape(value) if isinstance(value, str) else round(value, 2)
        written += f' {key.rstrip("_").replace("_", "-")}="{text}"'
    inner = "".join(child if isinstance(child, Html) else escape(plain(child)) for child in children)
    return Html(f"<{name}{written}>{inner}</{name}>")


def page(title: str, *body: Html) -> bytes:
    head = Html(
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    )
    document = tag(
        "html",
        tag("head", head, tag("title", title), tag("style", Html(_STYLE))),
        tag("body", tag("h1", title), *body),
        lang="en",
    )
    return f"<!doctype html>\n{document}\n".encode()
