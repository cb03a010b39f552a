// Whether the user can be asked, and which option they meant. They can type an answer in place of choosing one.

import type { Client } from "./client.ts";

/** Under `dontAsk` every question is rejected at once, which must not be taken for the user's answer. */
export async function canAsk($: Client): Promise<boolean> {
  return (await $.state.get({ plugin: "engine", key: "mode" })).value !== "dontAsk";
}

/** Gives the option that was chosen, or else the only one that begins with what was typed. */
export function optionMeant(options: string[], answer: string): string | undefined {
  if (options.includes(answer)) return answer;
  const typed = answer.trim().toLowerCase();
  const isYesOrNo = options.length === 2 && options[1] === "No";
  if (isYesOrNo && (typed === "yes" || typed === "y")) return options[0];
  const matching = options.filter((option) => option.toLowerCase().startsWith(typed));
  return typed && matching.length === 1 ? matching[0] : undefined;
}
