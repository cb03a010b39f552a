// Starts session-advisor with the session's state, and reads its response.

import type { Client } from "./client.ts";
import { type PluginRequest, type PluginResponse, PROTOCOL } from "./protocol.ts";

export type Trigger = PluginRequest["trigger"];

// The user is waiting for a typed prompt to be sent, so that call gets the least time.
const PROMPT_TIMEOUT_MS = 5_000;
const TIMEOUT_MS = 30_000;

function installationFile($: Client): string {
  return `${$.plugin.root}/installation.json`;
}

/** A running client keeps a plugin whose folder has been deleted, so this file's absence is the off switch. */
export function isInstalled($: Client): Promise<boolean> {
  return $.fs.exists(installationFile($));
}

export async function callProgram($: Client, call: Omit<PluginRequest, "protocol">): Promise<PluginResponse> {
  const installation = JSON.parse(await $.fs.read(installationFile($)));
  const request: PluginRequest = { protocol: PROTOCOL, ...call };
  const options = {
    stdin: JSON.stringify(request),
    timeoutMs: call.trigger === "prompt" ? PROMPT_TIMEOUT_MS : TIMEOUT_MS,
  };
  const ran = await $.process.run([...installation.program, "plugin"], options);
  if (ran.exitCode !== 0) throw new Error(ran.stderr.trim());
  return JSON.parse(ran.stdout);
}
