"""Templates and static files as HTTP responses. Nothing here needs a replica.

Every value is escaped, and the policy sent with each page lets it run only the site's own scripts and styles.
"""

import gzip
import hashlib
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import PurePath

import jinja2
from aiohttp import web

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors"
)
_STATIC = {file.name: file for file in files("salvo.server.site").joinpath("static").iterdir()}
_CONTENT_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("salvo.server.site"),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["utc"] = lambda ms: datetime.fromtimestamp(ms / 1000, UTC)


def html(template: str, prefix: str = "", /, **values: object) -> bytes:
    """`prefix` starts every link."""
    text = _TEMPLATES.get_template(template).render(
        values, url=lambda path: prefix + path, static=lambda name: f"{prefix}/static/{name}"
    )
    return text.encode()


def page_response(body: bytes, *, embed: bool = False) -> web.Response:
    """Another site may frame the page only if it is meant to be embedded."""
    framers = "*" if embed else "'none'"
    headers = {
        "Content-Security-Policy": f"{_POLICY} {framers}",
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
    }
    return web.Response(body=body, content_type="text/html", charset="utf-8", headers=headers)


async def static_file(request: web.Request) -> web.Response:
    """Serves `/static/{name}`. A browser asks again each time, so an upgrade never meets old scripts."""
    name = request.match_info["name"]
    content_type = _CONTENT_TYPES.get(PurePath(name).suffix)
    if name not in _STATIC or content_type is None:
        raise web.HTTPNotFound
    zipped = "gzip" in request.headers.get("Accept-Encoding", "")
    body, tag = _content(name, zipped)
    headers = {
        "ETag": f'"{tag}"',
        "Cache-Control": "no-cache",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }
    if any(known.value == tag for known in request.if_none_match or ()):
        return web.Response(status=304, headers=headers)
    if zipped:
        headers["Content-Encoding"] = "gzip"
    return web.Response(body=body, content_type=content_type, charset="utf-8", headers=headers)


@cache
def _content(name: str, zipped: bool) -> tuple[bytes, str]:
    body = _STATIC[name].read_bytes()
    body = gzip.compress(body, mtime=0) if zipped else body
    return body, hashlib.sha256(body).hexdigest()[:16]
