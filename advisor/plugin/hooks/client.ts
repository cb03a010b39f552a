// The part of Claude Code's plugin API that we use.
// The client's loader accepts `$` only in whole calls and as a function's argument, so no object here can hold it.

import type { BilledTokens } from "./protocol.ts";

export type Message = {
  role: "user" | "assistant";
  text: string;
  toolUses: { tool_use_id: string; tool: string; input: unknown }[];
  toolResults?: { tool_use_id: string; isError: boolean; text: string }[];
  handle?: string; // the row's uuid
};
export type Timer = { cancel(): void };

export type Completion = {
  isAnswered: boolean;
  reason?: string;
  status?: number | null; // of an API error; null if no response came at all
  usage: BilledTokens;
  model?: string;
};

export type Usage = {
  context: { tokens?: number; breakdown?: { model: string; rawMaxTokens?: number } };
  rateLimits: { percentUsed: number }[];
  cost?: { usd: number };
  promptCache?: { expiresAt?: number; recacheTokens?: number };
};

export type Client = {
  agent: { list(): Promise<{ id: string; status: string }[]> };
  plugin: { root: string };
  clock: {
    now(): Promise<number>;
    sleep(ms: number): Promise<void>;
    every(ms: number, run: () => void): Timer;
    after(ms: number, run: () => void): Timer;
  };
  command: {
    register(command: {
      name: string;
      description: string;
      argumentHint: string;
      immediate: true;
    }): Promise<{ dispose(): Promise<void> }>;
    run(command: { command: string; args?: string }): Promise<{ text?: string }>;
  };
  env: {
    get(name: string): Promise<string | undefined>;
    set(name: string, value: string | undefined): Promise<{ deny?: string }>;
  };
  fs: {
    exists(path: string): Promise<boolean>;
    stat(path: string): Promise<{ size: number }>;
    read(path: string): Promise<string>;
    write(path: string, text: string): Promise<void>;
    rename(from: string, to: string): Promise<void>;
    remove(path: string): Promise<void>;
  };
  model: {
    complete(request: { from: object; prompt: string; maxTokens: number; timeoutMs: number }): Promise<Completion>;
  };
  process: {
    hookEnv(): Promise<Record<string, string>>;
    run(
      command: string[],
      options: { cwd: string; stdin: string; timeoutMs: number },
    ): Promise<{ exitCode: number; stdout: string; stderr: string }>;
  };
  prompt: {
    read(): Promise<{ text: string }>;
    fill(draft: { text: string; mode?: "append" }): Promise<{ isFilled: boolean }>;
  };
  session: {
    id(): Promise<string>;
    model(): Promise<string>;
    info(): Promise<{ transcriptPath: string; promptId?: string; state?: { status: string; waitingFor?: string } }>;
    usage(options?: { breakdown: "summary" }): Promise<Usage>;
    messages(session: { id: string }): Promise<Message[] | { deny: string }>;
    append(row: { message: { type: "user"; content: { type: "text"; text: string }[] } }): Promise<unknown>;
    load(conversation: { id?: string; messages?: Message[] }): Promise<{ id?: string; skip?: string }>;
  };
  state: { get(key: { plugin: "engine"; key: "mode" }): Promise<{ value: unknown }> };
  tool: { call(call: ToolCall): Promise<unknown> };
  ui: {
    notify(text: string): Promise<unknown>;
    ask(question: string, options: { header: string; options: string[] }): Promise<string>;
    invalidate(event: "ui.render"): void;
    log(text: string, options?: { to: "debug" }): void;
    resolve(site: BandSite): { Text(props: { dimColor: boolean; children: string }): unknown };
  };
};

export type BandSite = { props: { hasSurvey: boolean; isWorking: boolean } };

export type Prompt = {
  text: string;
  origin: { kind: string };
  turnId?: string; // present if it was typed during a turn
};

export type Compaction = { trigger: string; agentId?: string; instructions?: string; messages: Message[] };
export type CompactionResult = { messages?: Message[]; usage?: BilledTokens; skip?: string };
export type ToolCall = { tool: string; [argument: string]: unknown };
export type FinishedCall = { tool_name: string; tool_input: object };
export type HookResult = { additionalContext?: string[] };
export type Step = { turnId: string; index: number; model: string; agentId?: string };
export type StepChunk = { kind: string; index?: number; text?: string };
export type StepResult = {
  turnId: string;
  index: number;
  answer: string;
  toolUses: unknown[];
  stopReason: string | null;
  usage: object | null; // null if no response came
};
export type StepStream = AsyncGenerator<StepChunk, StepResult>;
export type Failure = { error: string; last_assistant_message?: string; agent_id?: string };
export type TurnEnd = "answer" | "aborted" | "refusal" | "error";

type Events = {
  "session.start": { isInteractive: boolean };
  "session.end": { reason: string; sessionId: string };
  "session.state": object;
  "session.append": { message: { content: { text?: string }[] }; agentId?: string };
  "classic.StopFailure": Failure;
  "session.stop": object;
  "prompt.change": { origin: { kind: string } };
  "session.compact": Compaction;
  "classic.SessionStart": { source: string; cwd: string };
  "classic.PostToolBatch": { agent_id?: string; tool_calls: FinishedCall[] };
  "agent.spawn": { resume?: object };
  "tool.call": ToolCall;
  "turn.start": { text: string; agentId?: string };
  "turn.complete": { reason: TurnEnd; agentId?: string };
  "prompt.submit": Prompt;
  "command.run": { args: string };
  "ui.render": BandSite;
};

type Hook<Event> = ($: Client, event: Event, next: (event: Event) => Promise<HookResult & CompactionResult>) => unknown;
type StepHook = ($: Client, event: Step, next: (event: Step) => StepStream) => StepStream;

export type On = {
  (name: "turn.step", hook: StepHook): void;
  <Name extends keyof Events>(name: Name, hook: Hook<Events[Name]>): { catch(handler: Hook<Events[Name]>): void };
  <Name extends keyof Events>(name: Name, matcher: object, hook: Hook<Events[Name]>): void;
};

/** The client counts in milliseconds, and the protocol in seconds. */
export async function nowInSeconds($: Client): Promise<number> {
  return (await $.clock.now()) / 1000;
}
