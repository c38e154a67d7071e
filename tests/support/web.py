"""A client of the HTTP port that uses nothing of Salvo's, so that tests see exactly what the server sends."""

import asyncio


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


class Port:
    def __init__(self, session, url):
        self.session, self.url = session, url

    async def post(self, method, token="", headers=None, **options):
        headers = bearer(token) | (headers or {})
        response = await self.session.post(f"{self.url}/salvo.v1.{method}", headers=headers, **options)
        await response.read()
        return response

    async def call(self, method, token="", headers=None, **fields):
        """The response, or for a refusal its HTTP status and its code."""
        response = await self.post(method, token, headers, json=fields)
        answer = await response.json()
        return answer if response.ok else (response.status, code_of(answer["details"][0]["debug"]))

    def socket(self, *protocols, query="", **options):
        return self.session.ws_connect(
            f"{self.url}/v1/play{query}", protocols=protocols or ["salvo.v1.json"], **options
        )


def code_of(error):
    return error["code"].removeprefix("ERROR_CODE_")


async def ask(socket, **request):
    """The reply to a command, and the events that came up to it."""
    await socket.send_json({"commands": [{"id": 1, **request}]})
    events = []
    async with asyncio.timeout(30):
        while True:
            frame = await socket.receive_json()
            events += frame.get("events", [])
            if "replies" in frame:
                return frame["replies"][0], events


async def ending(socket):
    """The refusal that ends a stream, and its close code."""
    async with asyncio.timeout(30):
        frames = [message.json() async for message in socket]
    [reply] = frames[-1]["replies"]
    assert list(reply) == ["error"]
    return code_of(reply["error"]), socket.close_code
