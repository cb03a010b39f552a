// A typed prompt ends an absence, and may be about to pay for a cold cache.

import type { Client, Prompt } from "./client.ts";
import { act, consult, type Link, quietly } from "./link.ts";
import type { Order } from "./protocol.ts";

const SETTLE_MS = 300; // the client is busy with a dropped prompt until it is back in the box

/** Why the prompt is not to be sent now. Nothing, if it is. */
export async function reasonToHold($: Client, link: Link, prompt: Prompt): Promise<string | undefined> {
  const from = link.schedule?.promptsFrom;
  if (prompt.origin.kind !== "composer" || prompt.turnId || prompt.command) return undefined;
  if (from == null || (await $.clock.now()) / 1000 < from) return undefined;
  const { question } = await consult($, link, "prompt");
  if (!question) return undefined;
  const { send, keep, handOff, order } = question;
  // The client expands neither images nor @files in a prompt that a mod sends again.
  const canResend = !prompt.attachments && !/(^|\s)@\S/.test(prompt.text);
  const options = handOff && canResend ? [send, handOff, keep] : [send, keep];
  const chosen = await $.ui.ask(question.text, { header: "Cold cache", options }).catch(() => keep);
  if (chosen === send) return undefined;
  if (chosen !== handOff || !order) return "Not sent. Your prompt is back in the box.";
  $.clock.after(SETTLE_MS, () => quietly($, handOffAndSend($, link, order, prompt.text)));
  return "Handing off first.";
}

async function handOffAndSend($: Client, link: Link, order: Order, text: string): Promise<void> {
  const { refusal } = await act($, link, order);
  if (refusal) return $.ui.log(`The handoff was refused (${refusal}). Your prompt is in the box.`);
  await $.prompt.submit({ text, asUser: true });
  if ((await $.prompt.read()).text === text) await $.prompt.fill({ text: "" });
}
