import assert from "node:assert/strict";
import { test } from "node:test";
import { FakeClient } from "./fake-client.ts";

const COMPACT = { type: "compact", instructions: "Keep the plan." };
const PING = { type: "warm", prompt: ".", sendBy: 1_020 };
const HANDOFF = { type: "handoff", brief: "# Handoff", title: "Cart totals" };
const OVERLOADED = { isAnswered: false, reason: "api-error", status: 529 };
const names = (client) => client.acts.map(([name]) => name);
const RESETS = [COMPACT, { type: "clear" }, HANDOFF, { type: "rewind", row: "uuid of second" }];

test("an order runs once, and its answer has its label and its bill", async () => {
  const client = await new FakeClient().start();
  const { label, usage, refusal } = await client.order(COMPACT);
  await client.pass(5);
  assert.deepEqual([label, usage, refusal], [{ n: 7 }, { output_tokens: 2000 }, undefined]);
  assert.deepEqual(client.acts, [["compact", { instructions: "Keep the plan." }]]);
  assert.deepEqual([...client.files.keys()].sort(), ["/answer", "/beat", "/plugin/installation.json"]);
});

test("a handoff gives its brief and title to the new session, once", async () => {
  const client = await new FakeClient().start();
  assert.equal((await client.order(HANDOFF)).successor, "successor");
  client.id = "cart";
  await client.order({ type: "clear" });
  assert.deepEqual(client.acts, [
    ["clear", { additionalContext: ["# Handoff"], told: "1" }],
    ["rename", "Cart totals"],
    ["clear", { told: "1" }],
  ]);
});

test("a handoff that fails leaves nothing behind for a later clear", async () => {
  const client = await new FakeClient().start();
  const run = client.$.command.run;
  client.$.command.run = async () => assert.fail("broken");
  assert.equal((await client.order(HANDOFF)).refusal, "failed");
  await run({ command: "clear" });
  assert.deepEqual(client.acts, [["clear", { told: undefined }]]);
});

test("a rewind keeps what came before its prompt, or only opens the menu", async () => {
  const client = await new FakeClient().start();
  assert.equal((await client.order({ type: "rewind", row: "gone" })).refusal, "moved-on");
  assert.equal((await client.order({ type: "rewind", row: "uuid of second", menuAdvice: "Pick it." })).refusal, "menu");
  await client.order({ type: "rewind", row: "uuid of second" });
  assert.deepEqual(client.shown, ["Pick it."]);
  assert.deepEqual(client.acts, [
    ["rewind", undefined],
    ["load", { id: "cart", messages: client.rows.slice(0, 2) }],
  ]);
});

test("a terminal that lacks the newest prompt makes no reset", async () => {
  const client = await new FakeClient().start();
  for (const action of RESETS) assert.equal((await client.order(action, { lastRow: "unseen" })).refusal, "behind");
  assert.deepEqual(client.acts, []);
});

test("a ping has a bound on its output and its time", async () => {
  const client = await new FakeClient().start();
  assert.equal((await client.order(PING)).model, "opus");
  const [[, { maxTokens, timeoutMs }]] = client.acts;
  assert.ok(maxTokens === 1 && timeoutMs > 17_000 && timeoutMs < 18_000);
});

for (const [what, completions, tries, refusal] of [
  ["an overload is retried", [OVERLOADED, OVERLOADED], 3, undefined],
  ["retries end at the deadline", Array(99).fill(OVERLOADED), 9, "api-error"],
  ["a rejected request is not retried", [{ ...OVERLOADED, status: 400 }], 1, "api-error"],
  ["a request that may have been billed is not retried", [{ isAnswered: false, reason: "aborted" }], 1, "no-answer"],
]) {
  test(what, async () => {
    const client = await new FakeClient().start();
    client.completions = completions;
    await client.order(PING);
    await client.pass(60);
    assert.deepEqual([client.acts.length, JSON.parse(client.files.get("/answer")).refusal], [tries, refusal]);
  });
}

test("no ping is sent that would miss", async () => {
  const client = await new FakeClient().start();
  await client.request("opus[1m]");
  client.mode = "plan";
  assert.equal((await client.order(PING)).refusal, "other-model");
  client.mode = "default";
  await client.raise("turn.complete", { reason: "aborted" });
  assert.equal((await client.order(PING)).refusal, "interrupted");
  client.recacheTokens = undefined;
  assert.equal((await client.order(PING)).refusal, "nothing-to-fork");
  assert.equal(JSON.parse(client.files.get("/beat")).pingObstacle, "nothing-to-fork");
  assert.deepEqual(client.acts, []);
});

for (const [refusal, changes] of [
  ["moved-on", { session: "another" }],
  ["moved-on", { prompt: "p0" }],
  ["late", { deadline: 5 }],
  ["late", { deadline: undefined }],
]) {
  test(`an order with another ${Object.keys(changes)} is refused as ${refusal}`, async () => {
    const client = await new FakeClient().start();
    for (const action of [...RESETS, PING]) assert.equal((await client.order(action, changes)).refusal, refusal);
    assert.deepEqual(client.acts, []);
  });
}

test("only a ping is made in a turn, and nothing waits for its end", async () => {
  const client = await new FakeClient().start();
  client.info.state.status = "busy";
  for (const action of RESETS) assert.equal((await client.order(action)).refusal, "busy");
  await client.order(PING);
  client.info.state.status = "idle";
  await client.pass(5);
  assert.deepEqual(names(client), ["ping"]);
});

test("under a dialog only a ping is made", async () => {
  const client = await new FakeClient().start();
  client.info.state.status = "waiting";
  for (const action of RESETS) assert.equal((await client.order(action)).refusal, "dialog");
  await client.order(PING);
  assert.deepEqual(names(client), ["ping"]);
});

test("while only a background agent works, only a ping is made, and its spending is no news", async () => {
  const client = await new FakeClient().start();
  client.info.state.status = "busy";
  client.agents = [{ status: "running" }];
  await client.raise("turn.start", {});
  await client.raise("turn.complete", { reason: "answer" });
  await client.raise("turn.start", { agentId: "a subagent" });
  for (const action of RESETS) assert.equal((await client.order(action)).refusal, "busy");
  await client.order(PING);
  assert.deepEqual(names(client), ["ping"]);
  await client.pass(3);
  const told = client.consultations.length;
  client.cost = 1;
  await client.pass(3);
  assert.deepEqual([client.consultations.length, client.consultations.at(-1).state.status], [told, "background"]);
});

test("a second order is refused while the first runs, and the heart still beats", async () => {
  const client = await new FakeClient().start();
  client.summary = new Promise(() => {});
  await client.order(COMPACT);
  await client.pass(30);
  assert.equal((await client.order(PING)).refusal, "busy");
  assert.ok(client.now / 1000 - JSON.parse(client.files.get("/beat")).at <= 5);
});

test("a veto, a failure and a missing call are each named", async () => {
  const client = await new FakeClient().start();
  client.summary = { skip: "a hook said no" };
  client.$.model.complete = async () => assert.fail("broken");
  client.$.session.load = undefined;
  const refusals = [];
  for (const action of [COMPACT, PING, RESETS[3], { type: "dance" }])
    refusals.push((await client.order(action)).refusal);
  assert.deepEqual(refusals, ["skipped", "failed", "unsupported", "unsupported"]);
});

test("an unreadable order is dropped, and the next one works", async () => {
  const client = await new FakeClient().start();
  client.files.set("/order", "{");
  await client.pass(1);
  assert.deepEqual((await client.order(PING)).usage, { input_tokens: 9 });
});
