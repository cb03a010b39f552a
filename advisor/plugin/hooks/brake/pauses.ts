// A pause: its question, the hooks that wait for it, and what each answer does.
// A hook asks, because a question from a timer would skip the hook that can close it. A timer acts on the answer,
// because a hook's calls fail once its agent is stopped.

import { canAsk, optionMeant } from "../answers.ts";
import { type Client, nowInSeconds, type ToolCall } from "../client.ts";
import { callProgram } from "../link/program.ts";
import type { Memory } from "../memory.ts";
import type { Pause } from "../protocol.ts";
import { quietly } from "../quietly.ts";
import { type OpenPause, type PauseAnswer, turnBrakeOff } from "./state.ts";

const HEADER = "Paused";
const UNHELD_SECONDS = 3;
const AT_WORK = ["pending", "running", "waiting"];

export function openPause(memory: Memory, pause: Pause): void {
  if (memory.pauses.some((open) => open.pause.cause === pause.cause && open.pause.agent === pause.agent)) return;
  memory.pauses.push({ pause, holders: 0, wakes: 0 });
}

/** Waits out each pause that concerns that agent, or the main conversation. */
export async function holdWhilePaused($: Client, memory: Memory, agent: string | undefined): Promise<void> {
  await hold(
    $,
    memory,
    ({ cause, agent: paused }) => cause === "budget" || (cause === "loop" && paused === (agent ?? null)),
  );
}

export async function hold($: Client, memory: Memory, concerns: (pause: Pause) => boolean): Promise<void> {
  for (;;) {
    const open = memory.pauses.find((each) => concerns(each.pause));
    if (!open || memory.counts.isOff) return;
    if (!open.wasAsked) void quietly($, ask($, open));
    open.holders += 1;
    try {
      await callProgram($, memory, { trigger: "wait", wait: { file: wakeFile(open), until: null } });
    } catch (error) {
      turnBrakeOff($, memory, error);
      return;
    } finally {
      open.holders -= 1;
    }
  }
}

/** Acts on each answer, from the dialog or from the app, and withdraws a pause that no longer holds anything. */
export async function tendPauses($: Client, memory: Memory): Promise<void> {
  for (const open of [...memory.pauses]) {
    const now = await nowInSeconds($);
    open.unheldSince = open.holders > 0 ? undefined : (open.unheldSince ?? now);
    if (open.answer) {
      await applyAnswer($, memory, open, open.answer);
    } else if (await $.fs.exists(open.pause.answerFile)) {
      await applyAnswer($, memory, open, JSON.parse(await $.fs.read(open.pause.answerFile)));
    } else if (!open.isAnswered && now - (open.unheldSince ?? now) > UNHELD_SECONDS) {
      await release($, memory, open);
    }
  }
}

/** Lets all work go on, as when the brake is turned off. */
export async function releaseAll($: Client, memory: Memory): Promise<void> {
  for (const open of [...memory.pauses]) await release($, memory, open);
}

/** For /advise, after the user has dismissed a question. Gives whether there is one. */
export async function askAgain($: Client, memory: Memory): Promise<boolean> {
  for (const open of memory.pauses.filter((each) => !each.isOnScreen)) {
    open.wasAsked = false;
    await wakeHolders($, open);
  }
  return memory.pauses.length > 0;
}

/** Our question is itself a tool call. Answering that call is the only way to take it off the screen. */
export function closableQuestion(memory: Memory, call: ToolCall, shown: () => Promise<object>) {
  const [first] = call.tool === "AskUserQuestion" ? (call.questions as { question: string }[]) : [];
  const open = first && memory.pauses.find((each) => questionOf(each.pause) === first.question);
  if (!open) return undefined;
  const closed = new Promise((resolve) => {
    open.closeDialog = () => resolve({ result: { questions: call.questions, answers: { [first.question]: "" } } });
  });
  return Promise.race([shown(), closed]);
}

export function pauseBand(memory: Memory): string | undefined {
  const dismissed = memory.pauses.find((open) => open.wasAsked && !open.isOnScreen && !open.answer && !open.isAnswered);
  return dismissed && `Paused: ${dismissed.pause.title}. Type /advise to answer.`;
}

async function ask($: Client, open: OpenPause): Promise<void> {
  const { pause } = open;
  open.wasAsked = true;
  open.isOnScreen = true;
  try {
    if (!(await canAsk($))) {
      $.ui.log(`${pause.text} This permission mode asks nothing, so the brake stops the work.`);
      open.answer = "stop";
      return;
    }
    void quietly($, $.ui.notify(`Paused: ${pause.title}`));
    const labels = Object.values(pause.options);
    // An Escape rejects the question. That, or an answer that is none of the options, leaves the pause as it is.
    const typed = await $.ui.ask(questionOf(pause), { header: HEADER, options: labels });
    const label = optionMeant(labels, typed);
    if (typed && label === undefined) {
      await quietly($, $.prompt.fill({ text: typed, mode: "append" }));
      $.ui.log(`"${typed}" is none of the options, so Claude has not seen it. It is in the box, ready to send.`);
    }
    open.answer ??= Object.keys(pause.options).find((each) => pause.options[each] === label) as PauseAnswer | undefined;
  } finally {
    open.isOnScreen = false;
  }
}

function questionOf(pause: Pause): string {
  return `${pause.text} What now?`;
}

async function applyAnswer($: Client, memory: Memory, open: OpenPause, answer: PauseAnswer): Promise<void> {
  if (open.isAnswered || !memory.pauses.includes(open) || !(answer in open.pause.options)) return;
  open.isAnswered = true;
  try {
    memory.counts.answers.set(open.pause.cause, answer);
    memory.counts.wantsTrim ||= answer === "trim and go on";
    if (answer === "stop") await stopWork($, memory, open.pause);
    else if (open.pause.cause === "budget") memory.counts.agreedUsd = (await $.session.usage()).cost?.usd;
  } finally {
    await release($, memory, open);
  }
}

/** A subagent is stopped before it is released. If its own hook ended it, Claude would be told that it had finished. */
async function stopWork($: Client, memory: Memory, pause: Pause): Promise<void> {
  if (pause.cause === "fan-out") {
    memory.counts.fanOutRefusal = pause.forClaude;
    return;
  }
  if (pause.agent === null) memory.counts.stopped = pause.forClaude;
  else memory.counts.stoppedAgents.set(pause.agent, pause.forClaude);
  await quietly($, $.session.append({ message: { type: "user", content: [{ type: "text", text: pause.forClaude }] } }));
  for (const { id, status } of await $.agent.list()) {
    const isMeant = pause.agent === null || pause.agent === id;
    if (isMeant && AT_WORK.includes(status)) await quietly($, $.tool.call({ tool: "TaskStop", task_id: id }));
  }
  $.ui.log(pause.agent === null ? "Stopped. Claude does nothing until your next prompt." : "Stopped the subagent.");
  if (pause.agent === null) await releaseAll($, memory);
}

async function release($: Client, memory: Memory, open: OpenPause): Promise<void> {
  memory.pauses = memory.pauses.filter((each) => each !== open);
  open.closeDialog?.();
  await wakeHolders($, open);
}

/** Each hook that waits for the pause then looks at it again. */
async function wakeHolders($: Client, open: OpenPause): Promise<void> {
  const file = wakeFile(open);
  open.wakes += 1;
  await $.fs.write(file, "");
}

function wakeFile(open: OpenPause): string {
  return `${open.pause.wakeFiles}-${open.wakes}`;
}
