// The brake's counts: what a turn has cost, and how often each call was repeated. The program decides what they mean.

import { canAsk } from "../answers.ts";
import type { Client, FinishedCall } from "../client.ts";
import { callProgram } from "../link/program.ts";
import type { Memory } from "../memory.ts";
import type { BrakeCheck, BrakeVerdict } from "../protocol.ts";
import { holdWhilePaused, openPause } from "./pauses.ts";
import { newTurnCounts, turnBrakeOff } from "./state.ts";

const EDITS = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
const MOST_CALLS_REMEMBERED = 200;

/** A turn begins with a prompt, and takes in its subagents and the replies to their reports. */
export async function beginTurn($: Client, memory: Memory): Promise<void> {
  // A prompt that is sent while the turn is paused, such as a half-typed draft, is no answer to the pause.
  if (memory.pauses.length > 0) return;
  memory.counts = newTurnCounts(await sessionUsd($));
}

/** Holds the next request of that agent, or of the main conversation, for as long as the brake wants. */
export async function holdIfOverBudget($: Client, memory: Memory, agent: string | undefined): Promise<void> {
  for (;;) {
    await holdWhilePaused($, memory, agent);
    const budget = memory.schedule?.brake?.turnUsd;
    const counts = memory.counts;
    if (!budget || counts.isOff || counts.stopped) return;
    const usd = await sessionUsd($);
    // The client's figure starts again with a new session, and the plugin may have been loaded in mid-turn.
    if (counts.startUsd === undefined || usd < counts.startUsd) counts.startUsd = counts.agreedUsd = usd;
    const agreedUsd = counts.agreedUsd ?? counts.startUsd;
    if (usd - agreedUsd < budget) return;

    const verdict = await askProgram($, memory, { cause: "budget", turnUsd: usd - counts.startUsd });
    if (!verdict?.pause) return;
    // Another agent may have asked at the same time, and been answered already.
    const wasAnswered = counts !== memory.counts || counts.stopped || (counts.agreedUsd ?? agreedUsd) !== agreedUsd;
    if (!wasAnswered) openPause(memory, verdict.pause);
  }
}

/** Gives a note for Claude, if the program has one. */
export async function countCalls($: Client, memory: Memory, agent: string | undefined, calls: FinishedCall[]) {
  const brake = memory.schedule?.brake;
  if (!brake?.firstCheckAtRepeats || memory.counts.isOff) return undefined;
  const times = memory.counts.calls.get(agent) ?? new Map<string, number>();
  memory.counts.calls.set(agent, times);
  if (calls.some((call) => EDITS.includes(call.tool_name))) times.clear();

  let isDue = false;
  for (const signature of new Set(calls.map(signatureOf))) {
    const count = (times.get(signature) ?? 0) + 1;
    times.delete(signature); // so that the map's first key is always the call that was made longest ago
    times.set(signature, count);
    isDue ||= count >= brake.firstCheckAtRepeats && count % brake.repeatsBetweenChecks === 0;
  }
  for (const oldest of [...times.keys()].slice(0, -MOST_CALLS_REMEMBERED)) times.delete(oldest);
  if (!isDue) return undefined;

  const verdict = await askProgram($, memory, { cause: "loop", agent: agent ?? null });
  if (verdict?.pause) openPause(memory, verdict.pause);
  return verdict?.note ?? undefined;
}

/** If the program fails, work goes on. */
export async function askProgram(
  $: Client,
  memory: Memory,
  check: Pick<BrakeCheck, "cause"> & Partial<BrakeCheck>,
): Promise<BrakeVerdict | undefined> {
  try {
    const brake = { canAsk: await canAsk($), ...check } as BrakeCheck;
    return (await callProgram($, memory, { trigger: "brake", brake })).brake ?? undefined;
  } catch (error) {
    turnBrakeOff($, memory, error);
    return undefined;
  }
}

async function sessionUsd($: Client): Promise<number> {
  return (await $.session.usage()).cost?.usd ?? 0;
}

/** Claude often words a command's description differently each time. */
function signatureOf(call: FinishedCall): string {
  return `${call.tool_name} ${JSON.stringify({ ...call.tool_input, description: undefined })}`;
}
