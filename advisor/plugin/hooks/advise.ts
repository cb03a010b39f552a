// The /advise command: it shows the advice, and asks the program's questions until a move is made or declined.

import { canAsk, optionMeant } from "./answers.ts";
import { askAgain } from "./brake/pauses.ts";
import type { Client } from "./client.ts";
import { consult } from "./link/connection.ts";
import type { Memory } from "./memory.ts";
import type { Menu } from "./protocol.ts";
import { quietly } from "./quietly.ts";

const SETTLE_MS = 300; // a move cannot be made until the command has ended
const CANNOT_ASK = "This permission mode asks nothing, so make the move in the app, or with `session-advisor do`.";

/** Gives the text to show as the command's output. */
export async function advise($: Client, memory: Memory, typed: string): Promise<string> {
  if (!typed.trim() && (await askAgain($, memory))) return "Answer the question below.";
  const response = await quietly($, consult($, memory, { trigger: "advise", arguments: typed }));
  if (!response) return "No advice. Run `session-advisor doctor`.";
  const menu = response.menu;
  if (menu && !(await canAsk($))) return [response.text, CANNOT_ASK].filter(Boolean).join("\n\n");
  if (menu) $.clock.after(SETTLE_MS, () => quietly($, followMenus($, memory, menu)));
  return response.text ?? "Answer the question below.";
}

async function followMenus($: Client, memory: Memory, menu: Menu): Promise<void> {
  const answer = await ask($, menu);
  if (answer !== null) await followAnswer($, memory, answer);
}

/** Gives the program an answer. It makes the move, or asks again if the price has changed. */
export async function followAnswer($: Client, memory: Memory, answer: string): Promise<void> {
  await $.clock.sleep(SETTLE_MS);
  const response = await consult($, memory, { trigger: "advise", arguments: answer });
  if (response.text) $.ui.log(response.text);
  if (response.menu) await followMenus($, memory, response.menu);
}

/** Gives the arguments for the next call, or null if the user declined. */
async function ask($: Client, menu: Menu): Promise<string | null> {
  const options = menu.options.map((option) => option.label);
  const answer = await $.ui.ask(menu.text, { header: "Advisor", options }).catch(() => null);
  if (!answer) return null;
  const label = optionMeant(options, answer);
  const chosen = menu.options.find((option) => option.label === label);
  if (chosen) return chosen.arguments;
  if (menu.typedPrefix !== null) return menu.typedPrefix + answer;
  $.ui.log("That is none of the options, so nothing was done.");
  return null;
}
