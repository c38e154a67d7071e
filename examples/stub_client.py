"""A whole match against a house bot, with nothing of Salvo's but stubs generated from proto/.

    pip install grpcio-tools
    mkdir stubs
    python -m grpc_tools.protoc -I proto --python_out=stubs --grpc_python_out=stubs proto/salvo/v1/*.proto
    PYTHONPATH=stubs python examples/stub_client.py 127.0.0.1:50051

Run it where Salvo itself is not installed, or the installed `salvo.v1` is used instead.
The same calls work from any language that has gRPC.
"""

import random
import secrets
import sys

import grpc

from salvo.v1 import accounts_pb2, accounts_pb2_grpc, matches_pb2, matches_pb2_grpc


def play(channel):
    name = f"stubs-{secrets.token_hex(4)}"
    sign_up = accounts_pb2.CreateAccountRequest(name=name, request_id=secrets.token_hex(16))
    token = accounts_pb2_grpc.AccountServiceStub(channel).CreateAccount(sign_up).token
    signed = [("authorization", f"Bearer {token}")]
    matches = matches_pb2_grpc.MatchServiceStub(channel)

    challenge = matches_pb2.ChallengeRequest(opponent="house:random", request_id=secrets.token_hex(16))
    match = matches.Challenge(challenge, metadata=signed).match
    rules = match.terms.rules
    squares = [f"{chr(65 + column)}{row + 1}" for column in range(rules.width) for row in range(rules.height)]
    random.shuffle(squares)

    for message in matches.Follow(matches_pb2.FollowRequest(match_id=match.id), metadata=signed):
        for event in message.events:
            if event.HasField("accepted"):
                draw = matches_pb2.DrawFleetRequest(match_id=match.id)
                fleet = matches.DrawFleet(draw, metadata=signed).fleet
                confirm = matches_pb2.ConfirmFleetRequest(match_id=match.id, fleet=fleet)
                matches.ConfirmFleet(confirm, metadata=signed)
            elif event.HasField("ended"):
                outcome = "won" if event.ended.winner == match.seat else "lost"
                sunk = event.ended.ships_sunk
                return (
                    f"{name} {outcome} match {match.id}, {sunk[match.seat]} ships to {sunk[1 - match.seat]}."
                )
            elif event.clock.HasField("turn") and event.clock.turn == match.seat:
                number = event.clock.shot_number
                shot = matches_pb2.FireRequest(match_id=match.id, at=squares[number - 1], shot_number=number)
                matches.Fire(shot, metadata=signed)
    return "The challenge was not accepted."


if __name__ == "__main__":
    address = sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051"
    # A proxy named in the environment would otherwise capture even a loopback address.
    with grpc.insecure_channel(address, options=[("grpc.enable_http_proxy", 0)]) as channel:
        try:
            print(play(channel))
        except grpc.RpcError as error:
            sys.exit(f"{error.code().name}: {error.details()}")
