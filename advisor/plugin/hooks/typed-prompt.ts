// Asks before a typed prompt pays for a cold cache.

import { followAnswer } from "./advise.ts";
import { optionMeant } from "./answers.ts";
import { type Client, nowInSeconds, type Prompt } from "./client.ts";
import { trimBeforeNextRequest } from "./compactions.ts";
import { consult } from "./connection.ts";
import type { Memory } from "./memory.ts";
import { quietly } from "./quietly.ts";

const SETTLE_MS = 300; // the client is busy with a dropped prompt until it is back in the box

/** Gives the text to show if the prompt is not to be sent now, and nothing if it is. */
export async function reasonToHold($: Client, memory: Memory, prompt: Prompt): Promise<string | undefined> {
  const startsATurn = prompt.origin.kind === "composer" && !prompt.turnId && !prompt.command;
  const asksFrom = memory.schedule?.promptsFrom;
  if (!startsATurn || asksFrom == null || (await nowInSeconds($)) < asksFrom) return undefined;

  const { question, trimsFirst } = await consult($, memory, { trigger: "prompt" });
  if (trimsFirst) await trimBeforeNextRequest($, memory);
  if (!question) return undefined;
  const options = [question.send, ...question.moves.map((move) => move.label), question.keep];
  const answer = await $.ui.ask(question.text, { header: "Cold cache", options }).catch(() => question.keep);
  const chosen = optionMeant(options, answer);
  if (chosen === question.send) return undefined;

  const move = question.moves.find((each) => each.label === chosen);
  if (!move) return "Not sent. Your prompt is back in the box.";
  const answerToOffer = move.arguments;
  if (!answerToOffer) {
    await trimBeforeNextRequest($, memory);
    return undefined;
  }
  $.clock.after(SETTLE_MS, () => quietly($, moveFirst($, memory, answerToOffer)));
  return "Not sent yet.";
}

/**
 * The prompt stays in the box for the user to send. If a plugin sent it, the request would lack the working directory,
 * the skills and plan mode's reminder, and also any image or @file.
 */
async function moveFirst($: Client, memory: Memory, answer: string): Promise<void> {
  await followAnswer($, memory, answer);
  $.ui.log("Press Enter to send your prompt.");
}
