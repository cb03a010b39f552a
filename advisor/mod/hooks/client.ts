// The part of Claude Code's plugin API that we use.
// Its loader accepts `$` only in whole calls and as a function's argument, so no object here can hold it.

export type Message = { role: "user" | "assistant"; text: string; toolUses: unknown[]; handle?: string };
export type Billed = { usage?: object };
export type Timer = { cancel(): void };

export type Client = {
  agent: { list(): Promise<{ status: string }[]> };
  plugin: { root: string };
  clock: {
    now(): Promise<number>;
    every(ms: number, run: () => void): Timer;
    after(ms: number, run: () => void): Timer;
  };
  command: { register(command: { name: string; description: string }): Promise<{ dispose(): Promise<void> }> };
  env: { set(name: string, value: string | undefined): Promise<unknown> };
  fs: {
    exists(path: string): Promise<boolean>;
    read(path: string): Promise<string>;
    write(path: string, text: string): Promise<void>;
    rename(from: string, to: string): Promise<void>;
    remove(path: string): Promise<void>;
  };
  model: { fork(request: { prompt: string }): Promise<Billed & { isAnswered: boolean; reason?: string }> };
  process: {
    run(
      command: string[],
      options: { stdin: string; timeoutMs: number },
    ): Promise<{ exitCode: number; stdout: string; stderr: string }>;
  };
  prompt: {
    read(): Promise<{ text: string }>;
    fill(draft: { text: string }): Promise<unknown>;
    submit(prompt: { text: string; asUser: true }): Promise<unknown>;
  };
  session: {
    id(): Promise<string>;
    model(): Promise<string>;
    info(): Promise<{ transcriptPath: string; promptId?: string; state?: { status: string; waitingFor?: string } }>;
    usage(): Promise<{
      context: object;
      rateLimits: object[];
      cost?: { usd: number };
      promptCache?: { expiresAt?: number };
    }>;
    messages(session: { id: string }): Promise<Message[] | { deny: string }>;
    compact(options: { instructions: string }): Promise<Billed & { skip?: string }>;
    load(conversation: { id?: string; messages: Message[] }): Promise<{ id?: string; skip?: string }>;
  };
  ui: {
    ask(question: string, options: { header: string; options: string[] }): Promise<string>;
    invalidate(event: "ui.render"): void;
    log(text: string, options?: { to: "debug" }): void;
    resolve(site: Band): { Text(props: { dimColor: boolean; children: string }): unknown };
  };
};

export type Band = { props: { hasSurvey: boolean; isWorking: boolean } };
export type Prompt = {
  text: string;
  origin: { kind: string };
  turnId?: string;
  command?: object;
  attachments?: object[];
};

export type Events = {
  "session.start": { isInteractive: boolean };
  "session.end": { reason: string };
  "session.state": object;
  "turn.start": { agentId?: string };
  "turn.complete": { isAborted: boolean; agentId?: string };
  "prompt.submit": Prompt;
  "command.run": object;
  "ui.render": Band;
};

export type Hook<Event> = ($: Client, event: Event, next: (event: Event) => Promise<unknown>) => unknown;

export type On = {
  <Name extends keyof Events>(name: Name, hook: Hook<Events[Name]>): void;
  <Name extends keyof Events>(name: Name, matcher: object, hook: Hook<Events[Name]>): void;
};
