// All that the plugin remembers between one hook and the next.

import type { Timer } from "./client.ts";
import type { Result } from "./mailbox.ts";
import type { ClientState, Handoff, Heartbeat, Schedule } from "./protocol.ts";

/** A compaction that we started between turns, and what our hook made of it. */
export type OwnCompaction = { cause: "trim" | "compact"; result?: Result };

export type Memory = {
  timers: Timer[]; // empty while the plugin is switched off
  adviseCommand?: { dispose(): Promise<void> };

  turn: ClientState["turn"]; // of the main conversation
  isStopped: boolean; // the user pressed Escape, and has sent nothing since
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
  loweredThreshold?: { original: string | undefined }; // set while a trim is to come before the next request
  mustNotSummarise?: boolean; // the compaction that is under way is meant to be a trim
  tokensAtTrimCheck?: number;
};

export function newMemory(): Memory {
  return { timers: [], turn: "finished", isStopped: false, band: null, lastCall: Promise.resolve(), isActing: false };
}
