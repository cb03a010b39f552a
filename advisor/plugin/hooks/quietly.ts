// A failure of ours must never disturb the user's session.

import type { Client } from "./client.ts";

/** Logs an error in place of throwing it. */
export async function quietly<Value>($: Client, work: Promise<Value>): Promise<Value | undefined> {
  try {
    return await work;
  } catch (error) {
    $.ui.log(String(error), { to: "debug" });
    return undefined;
  }
}
