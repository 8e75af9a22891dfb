// Buys the hour's best token if it has risen enough, and sells it six polls later.

import { createInterface } from "node:readline";

type Token = { symbol: string; change_1h: number };
type Request = {
  id: number;
  number: number;
  vars: { rise_pct: number };
  observation: { market: { tokens: Token[] } };
  scratchpad: { token: string; poll: number } | null;
};

function decide({ number, vars, observation, scratchpad: bought }: Request): object {
  if (bought && number >= bought.poll + 6) {
    return { tool: "sell_token", token: bought.token, spend_pct: 100, scratchpad: null };
  }
  const best = observation.market.tokens.reduce((a, b) => (b.change_1h > a.change_1h ? b : a));
  if (bought || best.change_1h < vars.rise_pct) {
    return { tool: "record_observation", content: "Waiting." };
  }
  return { tool: "buy_token", token: best.symbol, spend_pct: 20, scratchpad: { token: best.symbol, poll: number } };
}

createInterface({ input: process.stdin }).on("line", (line) => {
  const request: Request = JSON.parse(line);
  console.log(JSON.stringify({ id: request.id, ...decide(request) }));
});
