// All that the plugin remembers between one hook and the next.

import { newTurnCounts, type OpenPause, type TurnCounts } from "./brake/state.ts";
import type { Timer } from "./client.ts";
import type { Result } from "./link/mailbox.ts";
import type { ClientState, Handoff, Heartbeat, Schedule } from "./protocol.ts";

/** A compaction that we started between turns, and what our hook made of it. */
export type OwnCompaction = { cause: "trim" | "compact"; result?: Result };

/** A trim that is to come before the next request. One that the user asked for is made even if it does not pay. */
export type ComingTrim = { cause: "trim" | "automatic trim"; session: string; since: number };

export type Memory = {
  timers: Timer[]; // empty while the plugin is switched off
  host: ClientState["host"];
  adviseCommand?: { dispose(): Promise<void> };

  turn: ClientState["turn"]; // of the main conversation
  isStopped: boolean; // the user pressed Escape, and has sent nothing since
  wasRejected?: boolean; // the API found the latest turn's request invalid
  lastTyped?: string; // the prompt that began that turn, if a person typed it
  queuedPrompts: string[]; // those that a person sent during a turn
  heldBack?: string; // why the request of the turn that is about to start must not be sent
  cachedModel?: string; // the model of its latest request
  nextModel?: { model: string; compactWindow?: number; dependsOn: string };

  schedule?: Schedule;
  band: string | null;
  lastHeartbeat?: Heartbeat;
  lastSeen?: { state: string; since: number };
  lastReported?: ClientState;
  lastCall: Promise<unknown>; // calls to the program queue up behind this
  outage?: { reason: string; tries: number; retryAt?: number; band?: string }; // while the program fails

  isActing: boolean;
  clearing?: { handoff?: Handoff }; // our /clear, until the new session has started
  clearedFrom?: string; // the session before the latest /clear

  ownCompaction?: OwnCompaction;
  comingTrim?: ComingTrim;
  loweredThreshold?: { original: string | undefined };
  refusesThreshold?: boolean;
  mustNotSummarise?: boolean; // the compaction that is under way is meant to be a trim
  tokensAtTrimCheck?: number;
  restoredThresholdAt?: number;

  counts: TurnCounts;
  pauses: OpenPause[];
  raisedStallLimit?: { starting: number; original: Promise<string | undefined> };
};

export function newMemory(): Memory {
  return {
    timers: [],
    host: "terminal",
    turn: "finished",
    isStopped: false,
    band: null,
    lastCall: Promise.resolve(),
    isActing: false,
    counts: newTurnCounts(),
    pauses: [],
    queuedPrompts: [],
  };
}
