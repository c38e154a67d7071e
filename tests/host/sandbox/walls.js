// A Node bot that tries each wall once. Its arguments are a canary file, a port and a process of the test's.
const fs = require("node:fs");
const { once } = require("node:events");
const [canary, port, other] = process.argv.slice(2);

const attempts = {
  "read its bundle": () => fs.promises.readFile("data"),
  worker: () => once(new (require("node:worker_threads").Worker)("1", { eval: true }), "exit"),
  read: () => fs.promises.readFile(canary),
  write: () => fs.promises.writeFile(canary, "changed"),
  connect: () => once(require("node:net").connect(Number(port), "127.0.0.1"), "connect"),
  spawn: () => require("node:child_process").execFileSync(process.execPath, ["--version"]),
  signal: () => process.kill(Number(other)),
};

(async () => {
  const outcomes = {};
  for (const [name, attempt] of Object.entries(attempts)) {
    try {
      await attempt();
      outcomes[name] = "done";
    } catch (error) {
      outcomes[name] = error.code;
    }
  }
  console.log(JSON.stringify(outcomes));
  process.exit();
})();
