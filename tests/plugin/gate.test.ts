import assert from "node:assert/strict";
import { test } from "node:test";
import { FakeClient, PASSED_ON, SCHEDULE } from "./fake-client.ts";

const THRESHOLD = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";
const TYPED = { text: "Go on.", origin: { kind: "composer" } };
const SHELL_OUTPUT = { message: { content: [{ text: "<bash-stdout>hi</bash-stdout>" }] } };
const QUESTION = { text: "Cold?", send: "Send", keep: "Keep", moves: [{ label: "Trim and send", arguments: null }] };
const NO_EDITS = { droppedRows: [], results: {}, inputs: {}, mergedReplies: [], updates: {} };

/** A session whose cache goes cold at 1,100. */
function session(atTheGate = { trimsFirst: true }) {
  const client = new FakeClient();
  client.program = ({ trigger, state }) => {
    if (trigger === "compaction") return { schedule: null, trim: NO_EDITS };
    if (trigger === "held") return { schedule: null, text: "/held.txt" };
    if (trigger === "prompt" || trigger === "step") return { schedule: null, ...atTheGate };
    return { schedule: { ...SCHEDULE, session: state.session, mindsColdRequests: true, coldFrom: 1_100 } };
  };
  return client;
}

async function cold(atTheGate) {
  const client = await session(atTheGate).start();
  await client.pass(100);
  return client;
}

const WAYS = {
  "a prompt": ["prompt.submit", TYPED],
  "a skill": ["prompt.submit", { ...TYPED, command: { name: "tidy" } }],
  "a notice": ["prompt.submit", { text: "Done.", origin: { kind: "task-notification" } }],
  "a scheduled task": ["prompt.submit", { text: "Check.", origin: { kind: "scheduled-trigger" } }],
  "a ! line": ["session.append", SHELL_OUTPUT],
  "a tool's result": ["classic.PostToolBatch", { tool_calls: [] }],
};

for (const [name, [hook, event]] of Object.entries(WAYS)) {
  test(`${name} starts no process while the cache is warm, and a trim once it is cold`, async () => {
    const client = await session().start();
    await client.raise(hook, event);
    assert.deepEqual([client.consultations.length, client.variables.get(THRESHOLD)], [1, undefined]);
    await client.pass(100);
    await client.raise(hook, event);
    assert.equal(client.variables.get(THRESHOLD), "1");
  });
}

test("in a turn, the client's own clock tells when the cache has gone cold", async () => {
  const client = await cold();
  await client.request("opus");
  client.expiresAt = client.now + 300_000;
  await client.raise("classic.PostToolBatch", { tool_calls: [] });
  assert.equal(client.variables.get(THRESHOLD), undefined);
  client.now += 301_000;
  await client.raise("classic.PostToolBatch", { tool_calls: [] });
  assert.equal(client.variables.get(THRESHOLD), "1");
});

test("a prompt that comes before the first schedule still passes the gate", async () => {
  const client = await cold();
  client.id = "resumed";
  await client.raise("prompt.submit", TYPED);
  assert.equal(client.variables.get(THRESHOLD), "1");
});

const DROPS = {
  "an Escape": (client) => client.raise("session.stop", {}),
  "a clear": (client) => client.raise("session.end", { reason: "clear" }),
  "a request that never came": (client) => client.pass(4),
  "a reload of the plugin": (client) => client.start(),
};

for (const [name, drop] of Object.entries(DROPS)) {
  test(`the threshold does not outlive ${name}`, async () => {
    const client = await cold();
    await client.raise("prompt.submit", TYPED);
    await drop(client);
    assert.equal(client.variables.get(THRESHOLD), undefined);
  });
}

test("a compaction that an Escape came too late for is neither a trim nor a summary", async () => {
  const client = await cold();
  await client.raise("prompt.submit", TYPED);
  await client.raise("session.stop", {});
  assert.ok((await client.compact({ trigger: "auto" })).skip);
  assert.deepEqual(client.acts, []);
});

test("if the client refuses the variable, the user hears that nothing was trimmed", async () => {
  const client = await cold();
  client.envDenial = "managed";
  assert.equal(await client.raise("prompt.submit", TYPED), PASSED_ON);
  assert.match(client.shown.join(), /Nothing was trimmed.*managed/);
  await client.pass(3);
  assert.equal(JSON.parse(client.files.get("/beat")).refusesThreshold, true);
});

test("a prompt is not sent whole after its trim was chosen and refused", async () => {
  const client = await cold({ question: QUESTION });
  client.envDenial = "managed";
  client.choose = () => "Trim and send";
  assert.ok((await client.raise("prompt.submit", TYPED)).drop);
});

test("no summary is prepared that a trim would replace", async () => {
  const client = await cold();
  for (const skipsSummary of [true, false]) {
    client.program = () => ({ schedule: null, skipsSummary });
    assert.equal("skip" in (await client.compact({ trigger: "precompute" })), skipsSummary);
  }
});

test("the request for a ! line can be held back", async () => {
  const client = await cold({ question: QUESTION });
  client.choose = () => "Keep";
  await client.raise("session.append", SHELL_OUTPUT);
  assert.deepEqual([await client.request("opus"), await client.request("opus")], [false, true]);
});

test("under a host, a prompt that is held back is saved and quoted", async () => {
  const client = session({ question: QUESTION });
  client.variables.set("CLAUDE_CODE_SESSION_ATTENDED", "1");
  await client.start(false);
  await client.pass(100);
  client.choose = () => "Keep";
  const { drop } = await client.raise("prompt.submit", { ...TYPED, origin: { kind: "sdk" } });
  assert.match(drop, /held\.txt.*Go on\./s);
  assert.doesNotMatch(drop, /box/);
});

test("where nothing can be asked, a cold prompt is sent", async () => {
  const client = await cold({ question: QUESTION });
  client.mode = "dontAsk";
  assert.deepEqual([await client.raise("prompt.submit", TYPED), client.asked], [PASSED_ON, []]);
});

for (const trim of [NO_EDITS, null]) {
  test(`"Trim and send" sends ${trim ? "after the trim" : "nothing if the trim fails"}`, async () => {
    const client = await cold({ question: QUESTION });
    client.choose = () => "Trim and send";
    await client.raise("prompt.submit", TYPED);
    client.program = () => ({ schedule: null, trim });
    await client.compact({ trigger: "auto" });
    assert.equal(await client.request("opus"), Boolean(trim));
  });
}
