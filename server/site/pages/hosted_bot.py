"""A hosted bot's pages, for its owner: state, versions, logs and code; and the way in for an upload.

All of it is asked for as the reader, so BotService decides who may see it. A bot's files and logs are only
ever sent as escaped text or as a download.
"""

import asyncio
import io
import zipfile
from typing import NamedTuple

from aiohttp import web

from salvo.server.api.http.connect import BODY_SECONDS
from salvo.server.engine.refusal import Code, Refusal
from salvo.server.site.visit import Visit
from salvo.v1 import hosting_pb2 as pb

routes = web.RouteTableDef()

_CHUNK_BYTES = 256 * 1024
_MOST_SHOWN_BYTES = 256 * 1024


class Source(NamedTuple):
    """A bundle's files with their sizes, and the one that is open. `text` is None if it cannot be shown."""

    sizes: dict[str, int]
    path: str
    text: str | None


@routes.post(r"/account/uploads/{id}/{index:[0-9]{1,6}}")
async def put_chunk(request: web.Request) -> web.Response:
    """The body is the chunk itself, since a browser has no protobuf and JSON is too slow for a bundle."""
    visit = Visit.of(request)
    if not await visit.reader():
        raise Refusal(Code.UNAUTHENTICATED, "You are no longer signed in. Sign in, and try again.")
    try:
        async with asyncio.timeout(3 * BODY_SECONDS):
            data = await request.clone(client_max_size=_CHUNK_BYTES + 1).read()
    except (TimeoutError, ConnectionError, web.RequestPayloadError, web.HTTPRequestEntityTooLarge):
        message = f"A chunk is at most {_CHUNK_BYTES} bytes, and must arrive within {3 * BODY_SECONDS} s."
        raise Refusal(Code.BAD_REQUEST, message) from None
    about = request.match_info
    await visit.call(pb.PutChunkRequest(upload_id=about["id"], index=int(about["index"]), data=data))
    return web.json_response({})


@routes.get("/account/bots/{name}")
async def bot_page(request: web.Request) -> web.Response:
    visit, name = Visit.of(request), request.match_info["name"]
    found = await visit.call(pb.GetBotRequest(name=name))
    match_id = request.query.get("match", "").strip()
    logs = (await visit.call(pb.GetBotLogsRequest(name=name, match_id=match_id))).logs
    closes_ms = (await visit.call(pb.ListBotsRequest())).closes_ms
    return await visit.page(
        "hosted_bot.html",
        closes_ms=closes_ms,
        bot=found.bot,
        hosts=found.hosts,
        rule_names=await visit.rule_names(),
        logs=logs,
        match_id=match_id,
        hosting=pb,
    )


@routes.post("/account/bots/{name}/{version}/use")
async def use_version(request: web.Request) -> web.Response:
    visit, about = Visit.of(request), request.match_info
    used = await visit.call(pb.UseVersionRequest(name=about["name"], version=about["version"]))
    return _back(visit, used.bot)


@routes.post("/account/bots/{name}/stop")
async def stop_bot(request: web.Request) -> web.Response:
    visit = Visit.of(request)
    return _back(visit, (await visit.call(pb.StopBotRequest(name=request.match_info["name"]))).bot)


def _back(visit: Visit, bot: pb.HostedBot) -> web.Response:
    return web.Response(status=303, headers={"Location": visit.url(f"/account/bots/{bot.name}")})


@routes.get("/account/bots/{name}/{version}.zip")
async def download(request: web.Request) -> web.Response:
    bot, version, bundle = await _asked_for(request)
    headers = {
        "Content-Disposition": f'attachment; filename="{bot.name}-{version.version}.zip"',
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return web.Response(body=bundle, content_type="application/zip", headers=headers)


@routes.get("/account/bots/{name}/{version}")
async def code_page(request: web.Request) -> web.Response:
    bot, version, bundle = await _asked_for(request)
    source = await asyncio.to_thread(_source, bundle, version.run, request.query.get("file", ""))
    return await Visit.of(request).page("hosted_code.html", bot=bot, version=version, source=source)


async def _asked_for(request: web.Request) -> tuple[pb.HostedBot, pb.BotVersion, bytes]:
    visit, wanted = Visit.of(request), request.match_info["version"]
    bot = (await visit.call(pb.GetBotRequest(name=request.match_info["name"]))).bot
    version = next((each for each in bot.versions if each.version == wanted), None)
    if version is None:
        raise Refusal(Code.NOT_FOUND, f"{bot.name} has no such version. Its page lists those that are kept.")
    chunks = [
        (await visit.call(pb.GetChunkRequest(name=bot.name, version=wanted, index=index))).data
        for index in range(version.chunk_count)
    ]
    return bot, version, b"".join(chunks)


def _source(bundle: bytes, run: str, path: str) -> Source:
    """With no path, it opens the file that `run` names."""
    with zipfile.ZipFile(io.BytesIO(bundle)) as files:
        sizes = {entry.filename: entry.file_size for entry in files.infolist()}
        path = path or max(sizes, key=lambda name: len(name) * (name in run))
        if path not in sizes:
            raise Refusal(Code.NOT_FOUND, "This version has no such file.")
        try:
            return Source(
                sizes, path, files.read(path).decode() if sizes[path] <= _MOST_SHOWN_BYTES else None
            )
        except UnicodeDecodeError:
            return Source(sizes, path, None)
