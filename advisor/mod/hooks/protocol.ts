// What passes between the mod and session-advisor. advisor/acting/protocol.py is the other side. Times are in seconds.

export const PROTOCOL = 1;

export type Action =
  | { type: "compact"; instructions: string }
  | { type: "load"; brief: string | null }
  | { type: "rewind"; row: string }
  | { type: "ping"; prompt: string }
  | { type: "consult" };

export type Order = {
  session: string;
  prompt: string | null;
  deadline: number;
  action: Action;
  answerFile: string;
  label: object; // comes back in the answer, unread
};

export type Result = { refusal?: string; detail?: string; usage?: object; successor?: string };

export type Report = {
  session: string;
  transcript: string;
  prompt: string | null;
  status: string;
  model: string;
  interrupted: boolean;
  expiresAt: number | null;
  costUsd: number | null;
  context: object;
  limits: object[];
};

export type Occasion = "change" | "wake" | "prompt" | "advise";

export type Schedule = {
  heartbeatFile: string;
  orderFile: string;
  bands: { start: number; text: string | null }[];
  wakeAt: number | null;
  promptsFrom: number | null; // from then on, a typed prompt is an occasion
  awaitsReturn: boolean; // so changes are reported during a turn too
};

export type Question = { text: string; send: string; keep: string; handOff: string | null; order: Order | null };

export type Reply = { schedule: Schedule | null; order: Order | null; text: string | null; question: Question | null };
