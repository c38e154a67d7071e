// A whole match against a house bot, with Connect's own client and stubs generated from proto/.
// Start `salvo serve`, copy this file and proto/ into an empty folder, and there:
//
//     npm install @connectrpc/connect @connectrpc/connect-web @bufbuild/protobuf @bufbuild/protoc-gen-es
//     protoc -I proto --plugin=node_modules/.bin/protoc-gen-es --es_out=. \
//         --es_opt=target=js,import_extension=js proto/salvo/v1/*.proto
//     npm pkg set type=module
//     node connect_client.mjs http://127.0.0.1:8051
//
// It speaks JSON, or protobuf if you add --binary.
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { AccountService } from "./salvo/v1/accounts_pb.js";
import { ErrorCode, ErrorSchema } from "./salvo/v1/errors_pb.js";
import { Phase } from "./salvo/v1/game_pb.js";
import { MatchService } from "./salvo/v1/matches_pb.js";

const transport = createConnectTransport({
  baseUrl: process.argv[2] ?? "http://127.0.0.1:8051",
  useBinaryFormat: process.argv.includes("--binary"),
});
const accounts = createClient(AccountService, transport);
const matches = createClient(MatchService, transport);

const name = `connect-${crypto.randomUUID().slice(0, 8)}`;
const { token } = await accounts.createAccount({ name });
const signed = { headers: { Authorization: `Bearer ${token}` } };

// A refusal carries a salvo.v1.Error, whose code a program can act on.
await matches.challenge({ opponent: "house:nobody" }, signed).catch((refusal) => {
  const [error] = refusal.findDetails(ErrorSchema);
  console.log(`Refused with ${ErrorCode[error.code]}: ${error.message}`);
});

let { match } = await matches.challenge({ opponent: "house:random" }, signed);
const matchId = match.id;
const { width } = match.terms.rules;
let clock, fleet;

while (match.phase !== Phase.ENDED) {
  ({ match, clock } = await matches.getMatch({ matchId }, signed));
  if (match.phase === Phase.WITHDRAWN) throw new Error("The challenge was not accepted.");
  if (match.phase === Phase.PLACEMENT && !fleet) {
    ({ fleet } = await matches.drawFleet({ matchId }, signed));
    await matches.confirmFleet({ matchId, fleet }, signed);
  } else if (clock?.turn === match.seat) {
    const fired = clock.shotNumber - 1;
    const at = String.fromCharCode(65 + (fired % width)) + (Math.floor(fired / width) + 1);
    await matches.fire({ matchId, at, shotNumber: clock.shotNumber }, signed);
  } else {
    await sleep(50);
  }
}

const { winner, shipsSunk } = match.ended;
console.log(`${name} ${winner === match.seat ? "won" : "lost"} match ${matchId}, ${shipsSunk.join(" ships to ")}.`);
