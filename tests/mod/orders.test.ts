import assert from "node:assert/strict";
import { test } from "node:test";
import { FakeClient } from "./fake-client.ts";

const COMPACT = { type: "compact", instructions: "Keep the plan." };
const PING = { type: "ping", prompt: "." };
const RESETS = [COMPACT, { type: "load", brief: null }, { type: "rewind", row: "uuid of second" }];

test("an order runs once, and its answer has its label and its bill", async () => {
  const client = await new FakeClient().start();
  const { label, usage, refusal } = await client.order(COMPACT);
  await client.pass(5);
  assert.deepEqual([label, usage, refusal], [{ n: 7 }, { output_tokens: 2000 }, undefined]);
  assert.deepEqual(client.acts, [["compact", { instructions: "Keep the plan." }]]);
  assert.deepEqual([...client.files.keys()].sort(), ["/answer", "/beat", "/plugin/installation.json"]);
});

test("a handoff loads the brief, and a clear loads nothing", async () => {
  const client = await new FakeClient().start();
  assert.equal((await client.order({ type: "load", brief: "# Handoff" })).successor, "successor");
  await client.order({ type: "load", brief: null });
  const loaded = client.acts.map(([, { messages }]) => messages.map(({ text }) => text));
  assert.deepEqual(loaded, [["# Handoff"], []]);
});

test("our hook is told of a handoff only while it lasts, even if it fails", async () => {
  const client = await new FakeClient().start();
  const told = () => client.variables.get("SESSION_ADVISOR_HANDING_OFF");
  client.$.session.load = async () => assert.fail(`told ${told()}`);
  assert.match((await client.order({ type: "load", brief: "# Handoff" })).detail, /told 1/);
  assert.equal(told(), undefined);
});

test("a rewind keeps what came before its prompt, which must be there and not the first", async () => {
  const client = await new FakeClient().start();
  assert.equal((await client.order({ type: "rewind", row: "uuid of first" })).refusal, "first-prompt");
  assert.equal((await client.order({ type: "rewind", row: "gone" })).refusal, "moved-on");
  await client.order({ type: "rewind", row: "uuid of second" });
  assert.deepEqual(client.acts, [["load", { id: "cart", messages: client.rows.slice(0, 2) }]]);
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

test("nothing is done in a turn, and nothing waits for its end", async () => {
  const client = await new FakeClient().start();
  client.info.state.status = "busy";
  for (const action of [...RESETS, PING]) assert.equal((await client.order(action)).refusal, "busy");
  client.info.state.status = "idle";
  await client.pass(5);
  assert.deepEqual(client.acts, []);
});

test("under a dialog only a ping is made", async () => {
  const client = await new FakeClient().start();
  client.info.state.status = "waiting";
  for (const action of RESETS) assert.equal((await client.order(action)).refusal, "dialog");
  await client.order(PING);
  assert.deepEqual(client.acts, [["fork", { prompt: "." }]]);
});

test("while only a background agent works, only a ping is made, and its spending is no news", async () => {
  const client = await new FakeClient().start();
  client.info.state.status = "busy";
  client.agents = [{ status: "running" }];
  await client.raise("turn.start", {});
  assert.equal((await client.order(PING)).refusal, "busy");
  await client.raise("turn.complete", { isAborted: false });
  await client.raise("turn.start", { agentId: "a subagent" });
  for (const action of RESETS) assert.equal((await client.order(action)).refusal, "busy");
  await client.order(PING);
  assert.deepEqual(client.acts, [["fork", { prompt: "." }]]);
  await client.pass(3);
  const told = client.consultations.length;
  client.cost = 1;
  await client.pass(3);
  assert.deepEqual([client.consultations.length, client.consultations.at(-1).report.status], [told, "background"]);
});

test("a second order is refused while the first runs, and the heart still beats", async () => {
  const client = await new FakeClient().start();
  client.$.session.compact = () => new Promise(() => {});
  await client.order(COMPACT);
  await client.pass(30);
  assert.equal((await client.order(PING)).refusal, "busy");
  assert.ok(client.now / 1000 - JSON.parse(client.files.get("/beat")).at <= 5);
});

test("a veto, a failure and a missing call are each named", async () => {
  const client = await new FakeClient().start();
  client.$.session.compact = async () => ({ skip: "a hook said no" });
  client.$.model.fork = async () => ({ isAnswered: false, reason: "api-error" });
  client.$.session.load = undefined;
  const refusals = [];
  for (const action of [COMPACT, PING, RESETS[1], { type: "dance" }])
    refusals.push((await client.order(action)).refusal);
  assert.deepEqual(refusals, ["vetoed", "failed", "unsupported", "unsupported"]);
});

test("an unreadable order is dropped, and the next one works", async () => {
  const client = await new FakeClient().start();
  client.files.set("/order", "{");
  await client.pass(1);
  assert.deepEqual((await client.order(PING)).usage, { input_tokens: 9 });
});
