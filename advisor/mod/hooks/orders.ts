// Takes an order, checks it, does it and answers.

import type { Client } from "./client.ts";
import type { Action, Order, Result } from "./protocol.ts";
import { statusOf, type Turn } from "./status.ts";

/** Our rename races the sender's withdrawal, and only one can win. So an order runs at most once, and never late. */
export async function take($: Client, orderFile: string): Promise<Order | undefined> {
  if (!(await $.fs.exists(orderFile))) return undefined;
  const taken = `${orderFile}.${crypto.randomUUID()}.taken`;
  await $.fs.rename(orderFile, taken);
  const text = await $.fs.read(taken);
  await $.fs.remove(taken);
  return JSON.parse(text);
}

export async function obey($: Client, order: Order, turn: Turn): Promise<Result> {
  const at = (await $.clock.now()) / 1000;
  let result: Result;
  try {
    result = (await objection($, order, turn, at)) ?? (await perform($, order.session, order.action));
  } catch (error) {
    // A call that this release of the client lacks throws a TypeError.
    result = { refusal: error instanceof TypeError ? "unsupported" : "failed", detail: String(error) };
  }
  await answer($, order, at, result);
  return result;
}

export async function answer($: Client, order: Order, at: number, result: Result): Promise<void> {
  await writeWhole($, order.answerFile, { label: order.label, at, ...result });
}

export async function writeWhole($: Client, path: string, value: object): Promise<void> {
  await $.fs.write(`${path}.tmp`, JSON.stringify(value));
  await $.fs.rename(`${path}.tmp`, path);
}

/** Loading fires our SessionStart hook. The variable tells it not to add an armed brief to this one. */
async function loadBrief($: Client, text: string) {
  await $.env.set("SESSION_ADVISOR_HANDING_OFF", "1");
  try {
    return await $.session.load({ messages: [{ role: "user", text, toolUses: [] }] });
  } finally {
    await $.env.set("SESSION_ADVISOR_HANDING_OFF", undefined);
  }
}

async function objection($: Client, order: Order, turn: Turn, now: number): Promise<Result | undefined> {
  const { promptId, state } = await $.session.info();
  if (!(now <= order.deadline)) return { refusal: "late" };
  if (order.session !== (await $.session.id())) return { refusal: "moved-on" };
  if (order.action.type === "consult") return undefined;
  if (!state) return { refusal: "unsupported", detail: "it does not say whether it is busy" };
  const status = await statusOf($, state.status, turn);
  // A ping disturbs neither a dialog nor a background agent, and those are the long pauses.
  const allowed = order.action.type === "ping" ? ["idle", "waiting", "background"] : ["idle"];
  if (!allowed.includes(status)) return { refusal: status === "waiting" ? "dialog" : "busy" };
  return order.prompt === (promptId ?? null) ? undefined : { refusal: "moved-on" };
}

async function perform($: Client, id: string, action: Action): Promise<Result> {
  switch (action.type) {
    case "compact": {
      const { skip, usage } = await $.session.compact({ instructions: action.instructions });
      return skip === undefined ? { usage } : { refusal: "vetoed", detail: skip };
    }
    case "load": {
      const loaded = await (action.brief === null ? $.session.load({ messages: [] }) : loadBrief($, action.brief));
      return loaded.skip === undefined ? { successor: loaded.id } : { refusal: "vetoed", detail: loaded.skip };
    }
    case "rewind": {
      const rows = await $.session.messages({ id });
      if ("deny" in rows) return { refusal: "vetoed", detail: rows.deny };
      const kept = rows.findIndex((row) => row.handle === action.row);
      if (kept < 1) return { refusal: kept === 0 ? "first-prompt" : "moved-on" };
      const { skip } = await $.session.load({ id, messages: rows.slice(0, kept) });
      return skip === undefined ? {} : { refusal: "vetoed", detail: skip };
    }
    case "ping": {
      const { usage, isAnswered, reason } = await $.model.fork({ prompt: action.prompt });
      if (isAnswered || reason === "empty-reply") return { usage };
      return reason === "nothing-to-fork" ? { refusal: reason } : { refusal: "failed", detail: reason, usage };
    }
    case "consult":
      return {};
    default:
      return { refusal: "unsupported" };
  }
}
