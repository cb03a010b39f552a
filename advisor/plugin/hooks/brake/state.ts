// What the brake remembers of the present turn.

import type { Client } from "../client.ts";
import type { Memory } from "../memory.ts";
import type { Pause } from "../protocol.ts";

export type PauseAnswer = "go on" | "trim and go on" | "stop";

export type OpenPause = {
  pause: Pause;
  holders: number; // how many hooks are waiting for it
  wakes: number; // how often they have been woken
  unheldSince?: number;
  wasAsked?: boolean;
  isOnScreen?: boolean;
  closeDialog?: () => void;
  answer?: PauseAnswer; // from the dialog
  isAnswered?: boolean; // an answer is being acted on
};

export type TurnCounts = {
  startUsd?: number; // the session's cost when the turn began
  agreedUsd?: number; // its cost when the user last said "go on"
  calls: Map<string | undefined, Map<string, number>>; // by agent, how often each call was made since its last edit
  answers: Map<Pause["cause"], PauseAnswer>;
  stopped?: string; // why the user stopped all work; no request is sent until the next prompt
  stoppedAgents: Map<string, string>; // likewise, by agent
  wantsTrim?: boolean; // the user chose "trim and go on"
  wasCheckedAtTheGate?: boolean; // so the main conversation's next step need not check the budget again
  fanOutRefusal?: string;
  spawning: number;
  lastNews?: string;
  isOff?: boolean; // the program has failed
};

export function newTurnCounts(startUsd?: number): TurnCounts {
  return { startUsd, calls: new Map(), answers: new Map(), stoppedAgents: new Map(), spawning: 0 };
}

/** Why that agent, or the main conversation, must send no request. */
export function reasonToSendNothing(memory: Memory, agent: string | undefined): string | undefined {
  return memory.counts.stopped ?? (agent === undefined ? undefined : memory.counts.stoppedAgents.get(agent));
}

export function turnBrakeOff($: Client, memory: Memory, error: unknown): void {
  // An Escape, or the end of a subagent, aborts whatever its hook was waiting for. That is no failure of the program.
  if (memory.counts.isOff || /\baborted\b/.test(String(error))) return;
  memory.counts.isOff = true;
  $.ui.log(
    `The brake is off for this turn, because session-advisor failed (${error}). Run \`session-advisor doctor\`.`,
  );
}
