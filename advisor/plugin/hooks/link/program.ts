// Starts session-advisor with the session's state, and reads its response.

import type { Client } from "../client.ts";
import type { Memory } from "../memory.ts";
import { type PluginRequest, type PluginResponse, PROTOCOL } from "../protocol.ts";
import { readState } from "./session-state.ts";

export type Call = Pick<PluginRequest, "trigger"> & Partial<Omit<PluginRequest, "protocol">>;

const TIMEOUT_MS = 30_000;
const OTHER_TIMEOUTS_MS: Partial<Record<Call["trigger"], number>> = {
  prompt: 10_000, // the user is waiting for their prompt to be sent
  wait: 600_000, // the most that the client allows
};

function installationFile($: Client): string {
  return `${$.plugin.root}/installation.json`;
}

/** A running client keeps a plugin whose folder has been deleted, so this file's absence is the off switch. */
export function isInstalled($: Client): Promise<boolean> {
  return $.fs.exists(installationFile($));
}

export async function callProgram($: Client, memory: Memory, call: Call): Promise<PluginResponse> {
  const installation = JSON.parse(await $.fs.read(installationFile($)));
  const state = call.state ?? (await readState($, memory));
  const options = {
    cwd: $.plugin.root, // the session's own folder may have been deleted
    stdin: JSON.stringify({ protocol: PROTOCOL, ...call, state }),
    timeoutMs: OTHER_TIMEOUTS_MS[call.trigger] ?? TIMEOUT_MS,
  };
  const ran = await $.process.run([...installation.program, "plugin"], options);
  if (ran.exitCode !== 0) throw new Error(ran.stderr.trim().split("\n").at(-1));
  return JSON.parse(ran.stdout);
}
