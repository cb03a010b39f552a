import assert from "node:assert/strict";
import { test } from "node:test";
import { FakeClient, SCHEDULE } from "./fake-client.ts";

const BRAKE = { turnUsd: 1, firstCheckAtRepeats: 6, repeatsBetweenChecks: 3, mindsLimits: true };
const TYPED = { text: "Go on.", origin: { kind: "composer" } };
const call = (tool_name, tool_input) => ({ tool_calls: [{ tool_name, tool_input }] });
const checks = (client) => client.consultations.flatMap(({ brake }) => brake?.cause ?? []);

async function braked(verdict = ({ cause }, id) => ({ pause: pause(cause, id) })) {
  const client = new FakeClient();
  client.program = ({ brake }) => ({
    schedule: { ...SCHEDULE, brake: BRAKE },
    brake: brake && verdict(brake, client.consultations.length),
  });
  client.choose = () => assert.fail("dismissed");
  await client.start();
  await client.raise("prompt.submit", TYPED);
  return client;
}

function pause(cause, id) {
  const options = { "go on": "Go on", stop: "Stop" };
  return { id, cause, agent: null, options, forClaude: "Stopped.", answerFile: `/a${id}`, wakeFiles: `/r${id}` };
}

/** Starts a step, and gives a list that later holds whether its request was sent. */
function step(client, agent) {
  const sent = [];
  client
    .raise("classic.PostToolBatch", { agent_id: agent, tool_calls: [] })
    .then(() => client.request("opus", agent))
    .then((wasSent) => sent.push(wasSent));
  return sent;
}

async function answerInTheApp(client, answer) {
  client.files.set(JSON.parse(client.files.get("/beat")).pause.answerFile, JSON.stringify(answer));
  await client.pass(2);
}

test("ordinary work starts no process, and a repeated call starts one now and then", async () => {
  const client = await braked(() => ({ note: "Wait." }));
  for (let round = 0; round < 9; round++) {
    await client.raise("classic.PostToolBatch", call("Edit", { round }));
    await client.raise("classic.PostToolBatch", call("Bash", { command: "pytest" }));
  }
  assert.deepEqual(checks(client), []);
  const results = [];
  for (let round = 0; round < 9; round++) {
    results.push(await client.raise("classic.PostToolBatch", call("Bash", { command: "ls", description: round })));
  }
  assert.deepEqual([checks(client), results[8].additionalContext], [["loop", "loop"], ["Wait."]]);
});

test("a budget holds every agent with one question, which neither Escape nor a prompt answers", async () => {
  const client = await braked();
  client.cost = 1;
  const steps = [step(client), step(client, "a1"), step(client, "a2")];
  await client.pass(5);
  await client.raise("prompt.submit", TYPED);
  await client.pass(60);
  assert.deepEqual([steps.flat(), client.asked.length], [[], 1]);

  await answerInTheApp(client, "go on");
  assert.deepEqual(steps.flat(), [true, true, true]);
  client.cost = 1.9;
  assert.equal(await client.request("opus"), true);
  client.cost = 2;
  const next = step(client);
  await client.pass(2);
  assert.deepEqual(next, []);
});

test("stop ends the subagents, tells Claude, and sends nothing until the next prompt", async () => {
  const client = await braked();
  client.agents = [
    { id: "a1", status: "running" },
    { id: "a0", status: "completed" },
  ];
  client.cost = 1;
  const main = step(client);
  await client.pass(2);
  await answerInTheApp(client, "stop");
  assert.deepEqual([main, client.acts.flat()], [[false], ["append", "Stopped.", "TaskStop", "a1"]]);
  await client.raise("prompt.submit", { text: "Killed.", origin: { kind: "task-notification" } });
  assert.equal(await client.request("opus"), false);
  await client.raise("prompt.submit", TYPED);
  assert.equal(await client.request("opus"), true);
});

test("if the program fails, work goes on, and the user hears once that the brake is off", async () => {
  const client = await braked(() => assert.fail("broken"));
  client.cost = 5;
  const steps = [step(client), step(client, "a1")];
  await client.pass(1);
  assert.deepEqual(steps.flat(), [true, true]);
  assert.deepEqual([client.shown.length, /brake is off/.test(client.shown[0])], [1, true]);
});

test("uninstalling releases what is held", async () => {
  const client = await braked();
  client.cost = 1;
  const main = step(client);
  await client.pass(2);
  client.files.delete("/plugin/installation.json");
  await client.pass(3);
  assert.deepEqual(main, [true]);
});

test("a subagent that a limit refuses is sent again after the reset", async () => {
  const client = await braked(() => ({ retryAt: 1_100, news: "Waiting." }));
  client.isAtLimit = true;
  const steps = [step(client, "a1"), step(client, "a2")];
  await client.pass(60);
  assert.deepEqual([steps.flat(), client.shown], [[], ["Waiting."]]);
  client.isAtLimit = false;
  await client.pass(60);
  assert.deepEqual(steps.flat(), [true, true]);
});

async function stopped() {
  const client = await braked();
  client.cost = 1;
  step(client);
  await client.pass(2);
  await answerInTheApp(client, "stop");
  return client;
}

for (const [kind, endsAStop] of [
  ["bridge", true],
  ["channel", true],
  ["scheduled-trigger", false],
]) {
  test(`a prompt from ${kind} ${endsAStop ? "ends" : "does not end"} a stop`, async () => {
    const client = await stopped();
    await client.raise("prompt.submit", { text: "Next.", origin: { kind } });
    assert.equal(await client.request("opus"), endsAStop);
  });
}

test("a prompt that was typed before the stop is answered after it", async () => {
  const client = await stopped();
  await client.raise("prompt.submit", { ...TYPED, turnId: "t1" });
  await client.raise("turn.start", { text: TYPED.text });
  assert.equal(await client.request("opus"), true);
});

test("a budget also holds a request that follows no tool call", async () => {
  const client = await braked();
  await client.request("opus");
  client.cost = 1;
  const sent = [];
  client.request("opus").then((wasSent) => sent.push(wasSent));
  await client.pass(2);
  assert.deepEqual(sent, []);
});

test("a pause does not outlive its session", async () => {
  const client = await braked();
  client.cost = 1;
  step(client, "a1");
  await client.pass(2);
  await client.raise("session.end", { reason: "clear" });
  await client.pass(1);
  assert.equal(await client.request("opus"), true);
});

test("a subagent fails as it would without us once the program no longer holds it", async () => {
  const client = await braked(({ tries }) => (tries < 3 ? { retryAt: 1_000 + 30 * tries } : {}));
  client.isAtLimit = true;
  const held = step(client, "a1");
  await client.pass(40);
  assert.equal(held.length, 0);
  await client.pass(40);
  assert.equal(held.length, 1);
});

test("what is typed in place of an answer is not lost", async () => {
  const client = await braked();
  client.choose = () => "Read the log instead";
  client.cost = 1;
  const main = step(client);
  await client.pass(2);
  assert.deepEqual([main, client.draft], [[], "Read the log instead"]);
});
