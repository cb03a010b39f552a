// The mod's life between hooks. Its timers only read; a process starts when the session changes or a wake is due.

import type { Client, Timer } from "./client.ts";
import { answer, obey, take, writeWhole } from "./orders.ts";
import { call, isInstalled, observe } from "./program.ts";
import type { Occasion, Order, Reply, Report, Result, Schedule } from "./protocol.ts";
import type { Turn } from "./status.ts";

const LISTEN_MS = 250;
const WATCH_MS = 1_000;
const SETTLE_MS = 300; // the client writes its rows a little late
const HEARTBEAT_SECONDS = 5;

export type Link = {
  timers: Timer[];
  consulting: Promise<unknown>;
  isActing: boolean;
  turn: Turn;
  band: string | null;
  schedule?: Schedule;
  command?: { dispose(): Promise<void> };
  seen?: { report: string; since: number };
  told?: Report; // the last that the program got
  beat?: { at: number; prompt: string | null };
};

export function newLink(): Link {
  return { timers: [], consulting: Promise.resolve(), isActing: false, turn: "finished", band: null };
}

export async function connect($: Client, link: Link): Promise<void> {
  if (!(await isInstalled($))) return;
  link.timers = [
    $.clock.every(LISTEN_MS, () => quietly($, listen($, link))),
    $.clock.every(WATCH_MS, () => quietly($, watch($, link))),
  ];
  lookSoon($, link);
  link.command = await $.command.register({ name: "advise", description: "What each next move would cost" });
}

/** Spares the wait for the next look. */
export function lookSoon($: Client, link: Link): void {
  if (link.timers.length === 0) return;
  for (const ms of [1, 100 + SETTLE_MS]) $.clock.after(ms, () => quietly($, watch($, link)));
}

export async function disconnect($: Client, link: Link): Promise<void> {
  for (const timer of link.timers.splice(0)) timer.cancel();
  show($, link, null);
  await Promise.all([follow($, link, undefined), link.command?.dispose()]);
}

/** A failure of ours must never become the user's. */
export async function quietly<Value>($: Client, work: Promise<Value>): Promise<Value | undefined> {
  try {
    return await work;
  } catch (error) {
    $.ui.log(String(error), { to: "debug" });
    return undefined;
  }
}

/** One at a time, so that two calls never both order the same ping. */
export function consult($: Client, link: Link, occasion: Occasion): Promise<Reply> {
  const reply = link.consulting.then(() => consultNow($, link, occasion));
  link.consulting = reply.catch(() => undefined);
  return reply;
}

async function consultNow($: Client, link: Link, occasion: Occasion): Promise<Reply> {
  const report = await observe($, link.turn);
  if (occasion === "change" || occasion === "wake") link.told = report;
  let reply: Reply | undefined;
  try {
    reply = await call($, occasion, report);
  } finally {
    const isRunning = reply !== undefined && link.timers.length > 0;
    await follow($, link, isRunning ? (reply?.schedule ?? link.schedule) : undefined);
  }
  if (reply.text && occasion !== "advise") $.ui.log(reply.text);
  if (reply.order) await act($, link, reply.order);
  return reply;
}

export async function act($: Client, link: Link, order: Order): Promise<Result> {
  if (link.isActing) {
    await answer($, order, (await $.clock.now()) / 1000, { refusal: "busy" });
    return { refusal: "busy" };
  }
  link.isActing = true;
  try {
    return await obey($, order, link.turn);
  } finally {
    link.isActing = false;
    link.told = undefined; // the program must hear of it, even if the session looks the same
    link.seen = undefined;
    lookSoon($, link);
  }
}

async function follow($: Client, link: Link, schedule: Schedule | undefined): Promise<void> {
  const stale = link.schedule?.heartbeatFile;
  link.schedule = schedule;
  if (stale === schedule?.heartbeatFile) return;
  link.beat = undefined;
  if (stale) await quietly($, $.fs.remove(stale));
}

async function listen($: Client, link: Link): Promise<void> {
  const order = link.schedule && (await take($, link.schedule.orderFile));
  if (order) await act($, link, order);
}

async function watch($: Client, link: Link): Promise<void> {
  if (!(await isInstalled($))) return disconnect($, link);
  const [report, now] = [await observe($, link.turn), (await $.clock.now()) / 1000];
  const [current, schedule] = [gist(report), link.schedule];
  if (link.seen?.report !== current) link.seen = { report: current, since: now };
  const hasSettled = Math.abs(now - link.seen.since) * 1000 >= SETTLE_MS;
  show($, link, schedule?.bands.findLast((band) => band.start <= now)?.text ?? null);
  if (schedule) await beat($, link, schedule, report, now);
  if (link.isActing) return;
  const isNews = !link.told || current !== gist(link.told);
  const canWait = report.status === "busy" && report.session === link.told?.session && !schedule?.awaitsReturn;
  if (hasSettled && isNews && !canWait) {
    link.told = report;
    await consult($, link, "change");
  } else if (schedule?.wakeAt != null && schedule.wakeAt <= now) {
    schedule.wakeAt = null;
    await consult($, link, "wake");
  }
}

/** The cost alone is no news: it moves with each request of a background agent. */
function gist(report: Report): string {
  return JSON.stringify({ ...report, costUsd: null });
}

async function beat($: Client, link: Link, schedule: Schedule, { prompt }: Report, now: number): Promise<void> {
  if (link.beat?.prompt === prompt && Math.abs(now - link.beat.at) < HEARTBEAT_SECONDS) return;
  link.beat = { at: now, prompt };
  await writeWhole($, schedule.heartbeatFile, link.beat);
}

function show($: Client, link: Link, band: string | null): void {
  if (band === link.band) return;
  link.band = band;
  $.ui.invalidate("ui.render");
}
