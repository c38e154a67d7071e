"""Handing in a bot, and reporting on it as a host would, by the API alone."""

import secrets

from salvo.server.store.submissions.chunks import CHUNK_BYTES
from support.access import call

HOST_ID = "hostofthetests"


async def upload(wire, data):
    """The fields by which Submit finds the upload."""
    upload_id, starts = secrets.token_hex(8), range(0, len(data), CHUNK_BYTES)
    for index, start in enumerate(starts):
        await call(wire, "PutChunk", upload_id=upload_id, index=index, data=data[start : start + CHUNK_BYTES])
    return {"upload_id": upload_id, "chunk_count": len(starts)}


async def submit(wire, data=b"# one", **fields):
    fields = {"name": f"{wire.name}-bot", "file_name": "bot.py", **fields}
    return await call(wire, "Submit", **await upload(wire, data), **fields)


async def end_trial(host, made, **log):
    log = {"version": made.version, **log}
    await call(host, "ReportTrial", host_id=HOST_ID, name=made.bot.name, log=log)
