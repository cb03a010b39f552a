// Tells where the client runs, and whether a person is there.

import type { Client } from "./client.ts";
import type { ClientState } from "./protocol.ts";

export type Host = ClientState["host"];

/** Gives nothing under a script. `$.env.get` would mislead in a client that another client started. */
export async function attendedHost($: Client, isInteractive: boolean): Promise<Host | undefined> {
  if (isInteractive) return "terminal";
  const variables = await $.process.hookEnv();
  if (variables.CLAUDE_CODE_SESSION_ATTENDED !== "1") return undefined;
  return (await $.env.get("CLAUDE_CODE_ENTRYPOINT")) === "claude-vscode" ? "vscode" : "desktop";
}
