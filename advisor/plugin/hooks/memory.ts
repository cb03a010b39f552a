// All that the plugin remembers between one hook and the next.

import type { Timer } from "./client.ts";
import type { ClientState, Handoff, Heartbeat, Schedule } from "./protocol.ts";

export type Memory = {
  timers: Timer[]; // empty while the plugin is switched off
  adviseCommand?: { dispose(): Promise<void> };

  turn: "running" | "finished" | "interrupted"; // of the main conversation
  cachedModel?: string; // the model of its latest request
  nextModel?: { model: string; dependsOn: string };

  schedule?: Schedule;
  band: string | null;
  lastHeartbeat?: Heartbeat;
  lastSeen?: { state: string; since: number };
  lastReported?: ClientState;
  lastCall: Promise<unknown>; // calls to the program queue up behind this

  isActing: boolean;
  clearing?: { handoff?: Handoff }; // our /clear, until the new session has started
};

export function newMemory(): Memory {
  return { timers: [], turn: "finished", band: null, lastCall: Promise.resolve(), isActing: false };
}
