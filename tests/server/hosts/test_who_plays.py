from salvo.v1 import ladder_pb2, ladder_pb2_grpc
from support.wire import CLASSIC, Wire, fleet, placing, refused


def join_the_queue(player):
    request = ladder_pb2.JoinQueueRequest(request_id="abcdefgh")
    return ladder_pb2_grpc.LadderServiceStub(player.channel).JoinQueue(request, metadata=player.metadata)


async def test_an_owner_cannot_play_as_its_hosted_bot_or_see_its_fleet(hosting, owner, bot, ada):
    match_id = await placing(ada, bot)
    await bot.ConfirmFleet(match_id=match_id, fleet=fleet(*CLASSIC))
    laptop = Wire(hosting.address, bot.name, owner.wire.token)
    with refused("FORBIDDEN") as seen:
        await laptop.Resign(match_id=match_id)
    assert "hosted bot" in str(seen[0])
    with refused("FORBIDDEN"):
        await join_the_queue(laptop)
    stream = laptop.play()
    for command in ({"attend": {"client_id": "abcdefgh"}}, {"fire": {"match_id": match_id, "at": "A1"}}):
        assert "hosted bot" in (await stream.ask(**command)).error.message
    stream.call.cancel()
    assert not (await laptop.events(match_id))[2].fleet_confirmed.fleet.ships
    await ada.Resign(match_id=match_id)


async def test_an_owner_cannot_declare_a_hosted_bots_version(owner, bot):
    with refused("FORBIDDEN"):
        await owner.wire.CreatePlayer(name=bot.name, version="other-code")


async def test_a_host_only_plays_and_only_as_a_hosted_bot(host, owner, bot, ada):
    with refused("FORBIDDEN"):
        await host.acting_as(owner.wire.name).Challenge(opponent=ada.name)
    with refused("FORBIDDEN"):
        await bot.ListTokens()
    with refused("FORBIDDEN"):
        await join_the_queue(bot)
    assert (await bot.GetAccount()).name == host.wire.name
    private = await placing(ada, owner.wire, private=True)
    with refused("NOT_FOUND"):
        await bot.GetMatch(match_id=private)
    await ada.Resign(match_id=private)
