// Claude Code as the plugin sees it, in memory, on a clock that the test moves.

import { webcrypto } from "node:crypto";
import { register } from "../../advisor/plugin/hooks/register.ts";

export const INSTALLATION = "/plugin/installation.json";
export const SCHEDULE = {
  session: "cart",
  heartbeatFile: "/beat",
  orderFile: "/order",
  bands: [],
  wakeAt: null,
  pingAt: null,
  coldFrom: null,
};

globalThis.crypto ??= webcrypto; // the client has it, and Node 18 does not

export const PASSED_ON = { passedOn: true };
const PINGED = { isAnswered: true, usage: { input_tokens: 9 }, model: "opus" };
const settled = () => new Promise((resolve) => setImmediate(resolve));

export class FakeClient {
  now = 1_000_000;
  id = "cart";
  info = { transcriptPath: "/cart.jsonl", promptId: "p1", state: { status: "idle" } };
  model = "opus";
  summary = { messages: [{ role: "user", text: "Summary" }], usage: { output_tokens: 2000 } };
  mode = "default";
  recacheTokens = 1_000;
  completions = []; // the results of the next pings; after them, each one succeeds
  files = new Map([[INSTALLATION, '{"program": ["session-advisor"]}']]);
  rows = ["first", "reply", "second", "another reply"].map((text) => ({ text, handle: `uuid of ${text}` }));
  variables = new Map();
  agents = [];
  cost = 0;
  draft = "";
  isAtLimit = false;
  expiresAt = undefined;
  envDenial = undefined;
  transcriptBytes = 0;
  acts = [];
  consultations = [];
  shown = [];
  asked = [];
  choose = (options) => options[0];
  program = (_consultation) => ({});
  #timers = new Set();
  #hooks = new Map();

  $ = {
    agent: { list: async () => this.agents },
    plugin: { root: "/plugin" },
    clock: {
      now: async () => this.now,
      every: (ms, run) => this.#timer(ms, run, true),
      after: (ms, run) => this.#timer(ms, run, false),
      sleep: (ms) => new Promise((resolve) => this.#timer(ms, resolve, false)),
    },
    command: {
      register: async () => ({ dispose: async () => {} }),
      run: (command) => this.#run(command),
    },
    state: { get: async () => ({ value: this.mode }) },
    env: {
      get: async (name) => this.variables.get(name),
      set: async (name, value) => {
        if (this.envDenial) return { deny: this.envDenial };
        this.variables.set(name, value);
        return {};
      },
    },
    fs: {
      exists: async (path) => this.files.has(path),
      stat: async () => ({ size: this.transcriptBytes }),
      read: async (path) => this.#read(path),
      write: async (path, text) => void this.files.set(path, text),
      remove: async (path) => void this.files.delete(path),
      rename: async (from, to) => {
        this.files.set(to, this.#read(from));
        this.files.delete(from);
      },
    },
    model: {
      complete: async (request) => this.#act("ping", request, this.completions.shift() ?? PINGED),
    },
    process: {
      hookEnv: async () => Object.fromEntries(this.variables),
      run: async (_command, { stdin }) => {
        const { wait } = JSON.parse(stdin);
        if (wait) {
          while (!this.files.has(wait.file) && this.now < (wait.until ?? Infinity) * 1000)
            await this.$.clock.sleep(100);
          return { exitCode: 0, stdout: "{}" };
        }
        this.consultations.push(JSON.parse(stdin));
        const response = { schedule: { ...SCHEDULE, session: this.id }, ...this.program(JSON.parse(stdin)) };
        return { exitCode: 0, stdout: JSON.stringify(response) };
      },
    },
    prompt: {
      read: async () => ({ text: this.draft }),
      fill: async ({ text }) => {
        this.draft = text;
        return { isFilled: true };
      },
    },
    session: {
      id: async () => this.id,
      model: async () => this.model,
      info: async () => this.info,
      usage: async (options) => ({
        context: options ? { breakdown: { model: this.mode === "plan" ? "planner" : this.model } } : {},
        rateLimits: this.isAtLimit ? [{ percentUsed: 100 }] : [],
        cost: { usd: this.cost },
        promptCache: { recacheTokens: this.recacheTokens, expiresAt: this.expiresAt },
      }),
      append: async (row) => this.#act("append", row.message.content[0].text),
      messages: async () => this.rows,
      load: async (conversation) => this.#act("load", conversation, { id: conversation.id ?? "successor" }),
    },
    tool: { call: async ({ tool, task_id }) => this.#act(tool, task_id) },
    ui: {
      notify: async () => {},
      ask: async (_question, { options }) => {
        this.asked.push(options);
        return this.choose(options);
      },
      invalidate: () => {},
      log: (text, options) => options || this.shown.push(text),
      resolve: () => ({ Text: ({ children }) => children }),
    },
  };

  async start(isInteractive = true) {
    register((name, ...rest) => {
      this.#hooks.set(name, rest.at(-1));
      return { catch: (handler) => this.#hooks.set(`${name} failed`, handler) };
    });
    await this.raise("session.start", { isInteractive });
    await this.pass(2);
    return this;
  }

  /** Gives PASSED_ON where the hook leaves the event to the client. */
  async raise(name, event) {
    return this.#hooks.get(name)(this.$, event, async () => PASSED_ON);
  }

  /** Runs our hook as the client does. Gives what the conversation becomes. */
  async compact(event) {
    const summarise = async ({ instructions }) => this.#act("compact", { instructions }, this.summary);
    try {
      this.compacted = await this.#hooks.get("session.compact")(this.$, { messages: this.rows, ...event }, summarise);
    } catch {
      this.compacted = (await this.#hooks.get("session.compact failed")(this.$, event)) ?? (await summarise(event));
    }
    return this.compacted;
  }

  /** Runs one step. Gives whether its request was sent. */
  async request(model, agentId) {
    let wasSent = false;
    const client = this;
    async function* send() {
      wasSent = true;
      const usage = client.isAtLimit ? null : {};
      yield { kind: usage ? "text" : "engine" };
      return { usage };
    }
    for await (const _ of this.#hooks.get("turn.step")(this.$, { model, agentId }, send));
    return wasSent;
  }

  async pass(seconds) {
    for (let step = 0; step < seconds * 10; step++) {
      this.now += 100;
      for (const timer of [...this.#timers].filter(({ due }) => due <= this.now)) {
        timer.due += timer.ms;
        if (!timer.repeats) this.#timers.delete(timer);
        timer.run();
      }
      await settled();
    }
  }

  newOrder(action, changes = {}) {
    const deadline = this.now / 1000 + 3;
    return { session: "cart", prompt: "p1", deadline, action, answerFile: "/answer", label: { n: 7 }, ...changes };
  }

  /** Gives the answer, if one comes. */
  async order(action, changes) {
    this.files.delete("/answer");
    this.files.set("/order", JSON.stringify(this.newOrder(action, changes)));
    await this.pass(1);
    return JSON.parse(this.files.get("/answer") ?? "null");
  }

  async #run({ command, args }) {
    this.transcriptBytes += 100;
    if (command === "compact") return this.compact({ trigger: "manual", instructions: args });
    if (command !== "clear") return this.#act(command, args, {});
    this.id = "successor";
    const started = await this.#hooks.get("classic.SessionStart")(this.$, { source: "clear" }, async () => ({}));
    return this.#act("clear", { ...started, told: this.variables.get("SESSION_ADVISOR_HANDING_OFF") }, {});
  }

  #timer(ms, run, repeats) {
    const timer = { due: this.now + ms, ms, run, repeats };
    this.#timers.add(timer);
    return { cancel: () => this.#timers.delete(timer) };
  }

  #read(path) {
    if (!this.files.has(path)) throw new Error(`${path}: ENOENT`);
    return this.files.get(path);
  }

  #act(name, argument, result) {
    this.transcriptBytes += 100;
    this.acts.push([name, argument]);
    return result;
  }
}
