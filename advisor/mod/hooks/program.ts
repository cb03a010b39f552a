// Tells session-advisor how the session stands, and gets back what to do.

import type { Client } from "./client.ts";
import { type Occasion, PROTOCOL, type Reply, type Report } from "./protocol.ts";
import { statusOf, type Turn } from "./status.ts";

const PATIENCE_MS = { change: 30_000, wake: 30_000, advise: 30_000, prompt: 5_000 };

/** `install` writes it. Its absence is the off switch, since a running client keeps a mod whose folder has gone. */
function installationFile($: Client): string {
  return `${$.plugin.root}/installation.json`;
}

export function isInstalled($: Client): Promise<boolean> {
  return $.fs.exists(installationFile($));
}

export async function observe($: Client, turn: Turn): Promise<Report> {
  const [session, model, info, usage] = await Promise.all([
    $.session.id(),
    $.session.model(),
    $.session.info(),
    $.session.usage(),
  ]);
  const expiresAt = usage.promptCache?.expiresAt;
  return {
    session,
    transcript: info.transcriptPath,
    prompt: info.promptId ?? null,
    status: await statusOf($, info.state?.status ?? "idle", turn),
    model,
    interrupted: turn === "interrupted",
    expiresAt: expiresAt === undefined ? null : expiresAt / 1000,
    costUsd: usage.cost?.usd ?? null,
    context: usage.context,
    limits: usage.rateLimits,
  };
}

export async function call($: Client, occasion: Occasion, report: Report): Promise<Reply> {
  const { program } = JSON.parse(await $.fs.read(installationFile($)));
  const stdin = JSON.stringify({ protocol: PROTOCOL, occasion, report });
  const ran = await $.process.run([...program, "plugin"], { stdin, timeoutMs: PATIENCE_MS[occasion] });
  if (ran.exitCode !== 0) throw new Error(ran.stderr.trim());
  return JSON.parse(ran.stdout);
}
