// A bot in JavaScript: search on a checkerboard, and after a hit try its neighbours.
//
//     salvo score "exec:node examples/hunter.js" --rules classic --games 100
//     salvo bot run "exec:node examples/hunter.js" --against house:random
//
// docs/any-language.md describes the requests. Log with console.error: standard output is for answers.
const readline = require("node:readline");

const column = (square) => square.charCodeAt(0) - 65;
const row = (square) => Number(square.slice(1)) - 1;
const adjacent = (a, b) => Math.abs(column(a) - column(b)) + Math.abs(row(a) - row(b)) === 1;

function fire(view, seed) {
  const beside = view.open_cells.filter((square) => view.hits.some((hit) => adjacent(square, hit)));
  const checkered = view.open_cells.filter((square) => (column(square) + row(square)) % 2 === 0);
  const choices = [beside, checkered, view.open_cells].find((squares) => squares.length > 0);
  // Choosing by the request's seed, not by Math.random, lets a game be repeated.
  return choices[seed % choices.length];
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  if (request.protocol !== 1) throw new Error(`This bot speaks protocol 1, not ${request.protocol}.`);
  // An empty answer asks for a random fleet, or acknowledges a result.
  const answer = request.type === "fire" ? { at: fire(request.view, request.seed) } : {};
  console.log(JSON.stringify(answer));
});
