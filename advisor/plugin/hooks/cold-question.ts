// Asks before something that a person typed pays for a cold cache.

import { followAnswer } from "./advise.ts";
import { optionMeant } from "./answers.ts";
import type { Client } from "./client.ts";
import { callProgram } from "./link/program.ts";
import type { Memory } from "./memory.ts";
import type { PromptQuestion } from "./protocol.ts";
import { quietly } from "./quietly.ts";
import { trimBeforeNextRequest } from "./trim/threshold.ts";

/** Only the terminal's box takes a prompt back. A `!` line has already run, so only its request can be held back. */
export type Typed = { text: string; from: "box" | "shell" | "elsewhere" };

const SETTLE_MS = 300; // the client is busy with a dropped prompt until it is back in the box

/** Gives the text to show if the request is not to be sent now, and nothing if it is. */
export async function askAboutColdCache($: Client, memory: Memory, question: PromptQuestion, typed: Typed) {
  const moves = question.moves.filter((move) => move.arguments === null || typed.from === "box");
  const options = [question.send, ...moves.map((move) => move.label), question.keep];
  const answer = await $.ui.ask(question.text, { header: "Cold cache", options }).catch(() => question.keep);
  const chosen = optionMeant(options, answer);
  if (chosen === question.send) return undefined;

  const move = moves.find((each) => each.label === chosen);
  const answerToOffer = move?.arguments;
  if (answerToOffer) {
    $.clock.after(SETTLE_MS, () => quietly($, moveFirst($, memory, answerToOffer)));
    return "Not sent yet.";
  }
  if (move && (await trimBeforeNextRequest($, memory, "trim"))) {
    // The user has declined the whole price. Only a trim that is really made lifts this.
    memory.heldBack = "Not sent, because nothing was trimmed. Tell Claude to go on, and choose again.";
    return undefined;
  }
  return heldBack($, memory, typed);
}

/**
 * The prompt stays in the box for the user to send. If a plugin sent it, the request would lack the working directory,
 * the skills and plan mode's reminder, and also any image or @file.
 */
async function moveFirst($: Client, memory: Memory, answer: string): Promise<void> {
  await followAnswer($, memory, answer);
  $.ui.log("Press Enter to send your prompt.");
}

/** Another host than the terminal neither shows nor saves a dropped prompt, so we do both. */
async function heldBack($: Client, memory: Memory, typed: Typed): Promise<string> {
  if (typed.from === "shell") return "Not sent. Claude sees the command's output with your next prompt.";
  if (typed.from === "box") return "Not sent. Your prompt is back in the box.";
  const saved = await quietly($, callProgram($, memory, { trigger: "held", arguments: typed.text }));
  $.clock.after(SETTLE_MS, () => quietly($, $.prompt.fill({ text: typed.text })));
  const copy = saved?.text ? ` It is saved in ${saved.text}` : "";
  return `Not sent.${copy}\nAttach any image again. Your prompt was:\n\n${typed.text}`;
}
