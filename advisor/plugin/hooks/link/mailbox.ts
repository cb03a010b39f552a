// The files through which orders arrive, and answers and heartbeats leave.

import type { Client } from "../client.ts";
import type { Answer, Order } from "../protocol.ts";

const MOST_TRIES = 20;
const RETRY_MS = 25;

/** What came of an order. With no refusal, it was done. */
export type Result = Partial<Omit<Answer, "label" | "at">>;

/** The sender withdraws an order by deleting its file. Only that or this rename can succeed, so none runs late. */
export async function takeOrder($: Client, orderFile: string): Promise<Order | undefined> {
  if (!(await $.fs.exists(orderFile))) return undefined;
  const taken = `${orderFile}.${crypto.randomUUID()}.taken`;
  await $.fs.rename(orderFile, taken);
  const text = await $.fs.read(taken);
  await $.fs.remove(taken);
  return JSON.parse(text);
}

export async function writeAnswer($: Client, order: Order, at: number, result: Result): Promise<void> {
  await writeWhole($, order.answerFile, { label: order.label, at, ...result });
}

/** A reader never sees half of the file. */
export async function writeWhole($: Client, path: string, value: object): Promise<void> {
  await $.fs.write(`${path}.tmp`, JSON.stringify(value));
  for (let tries = 1; ; tries++) {
    try {
      return await $.fs.rename(`${path}.tmp`, path);
    } catch (error) {
      // Windows refuses to replace a file while anyone is reading it.
      if (tries === MOST_TRIES) throw error;
      await $.clock.sleep(RETRY_MS);
    }
  }
}
