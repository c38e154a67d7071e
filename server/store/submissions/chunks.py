"""Uploads and bundles. They go to and from the store a chunk at a time, so that no commit waits long."""

import secrets

from salvo.server.engine.refusal import Code, Refusal
from salvo.server.store import keys
from salvo.server.store.redis.connection import Store
from salvo.server.store.redis.link import Argument
from salvo.server.store.redis.scripts import named_script, script
from salvo.server.store.submissions import places

CHUNK_BYTES = 256 * 1024
_KEEP_MS = 600_000
_PUT = named_script(__name__, "put_chunk")
_STAGE = script(__name__, "stage_chunk")


class Chunks:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def put(self, account: str, upload_id: str, index: int, data: bytes, most_uploads: int) -> None:
        script_keys = {"uploads": places.uploads(account), "upload": places.upload(account, upload_id)}
        arguments: dict[str, Argument] = {
            "id": upload_id,
            "index": index,
            "data": data,
            "keep_ms": _KEEP_MS,
            "most": most_uploads,
        }
        if wait_ms := await self._store.run_named(keys.DIRECTORY, _PUT, script_keys, arguments):
            message = f"An account has at most {most_uploads} unfinished uploads. Each lasts ten minutes."
            raise Refusal(Code.LIMIT_REACHED, message, wait_ms / 1000)

    async def uploaded(self, account: str, upload_id: str, count: int) -> bytes:
        key, chunks = places.upload(account, upload_id), []
        for index in range(count):
            chunks.append(await self._store.call(keys.DIRECTORY, "HGET", key, index))
            if chunks[-1] is None:
                message = f"Chunk {index} of the upload never came, or has expired. Upload it again."
                raise Refusal(Code.NOT_FOUND, message)
        return b"".join(chunks)

    async def drop_upload(self, account: str, upload_id: str) -> None:
        await self._store.call(keys.DIRECTORY, "UNLINK", places.upload(account, upload_id))
        await self._store.call(keys.DIRECTORY, "ZREM", places.uploads(account), upload_id)

    async def stage(self, bundle: bytes) -> str:
        """Store a bundle for a hand-in to take, and return the id that it goes by until then."""
        stage_id = secrets.token_hex(16)
        for index, start in enumerate(range(0, len(bundle), CHUNK_BYTES)):
            arguments = index, bundle[start : start + CHUNK_BYTES], _KEEP_MS
            await self._store.run(keys.DIRECTORY, _STAGE, (places.staged(stage_id),), arguments)
        return stage_id

    async def drop_staged(self, stage_id: str) -> None:
        await self._store.call(keys.DIRECTORY, "UNLINK", places.staged(stage_id))

    async def of_bundle(self, name: str, version: str, index: int) -> bytes | None:
        chunk: bytes | None = await self._store.call(
            keys.DIRECTORY, "HGET", places.bundle(name, version), index
        )
        return chunk
