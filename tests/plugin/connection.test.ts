import assert from "node:assert/strict";
import { test } from "node:test";
import { optionMeant } from "../../advisor/plugin/hooks/answers.ts";
import { FakeClient, INSTALLATION, PASSED_ON, SCHEDULE } from "./fake-client.ts";

const TYPED = { text: "Go on.", origin: { kind: "composer" } };
const BAND = { props: { hasSurvey: false, isWorking: false } };
const triggers = (client) => client.consultations.map(({ trigger }) => trigger);

function started(program) {
  const client = new FakeClient();
  client.program = (consultation) => program(consultation, client);
  return client.start();
}

function cold() {
  return started(({ trigger }, client) => {
    const order = client.newOrder({ type: "handoff", brief: "# Handoff" });
    if (trigger === "advise") return { order };
    const question = { text: "Cold?", send: "Send", keep: "Keep", moves: [{ label: "Hand off", arguments: "yes" }] };
    return {
      schedule: { ...SCHEDULE, mindsColdRequests: true, coldFrom: 1_010 },
      question: trigger === "prompt" ? question : null,
    };
  });
}

test("an idle hour starts no process, and a change starts one", async () => {
  const client = await new FakeClient().start();
  await client.pass(3_600);
  assert.equal(client.consultations.length, 1);
  client.model = "sonnet";
  await client.pass(5);
  assert.deepEqual(
    client.consultations.map(({ state }) => state.model),
    ["opus", "sonnet"],
  );
});

test("a turn is reported at its start and its end, with whether it was interrupted", async () => {
  const client = await new FakeClient().start();
  client.info = { ...client.info, promptId: "p2", state: { status: "busy" } };
  await client.pass(1);
  assert.equal(JSON.parse(client.files.get("/beat")).prompt, "p2");
  await client.pass(2);
  await client.pass(60);
  assert.equal(client.consultations.length, 2);
  await client.raise("turn.complete", { reason: "aborted" });
  await client.raise("turn.complete", { reason: "answer", agentId: "a subagent" });
  client.info.state.status = "idle";
  await client.pass(2);
  assert.equal(client.consultations[2].state.pingObstacle, "interrupted");
});

test("a session that begins with a turn is connected before the turn ends", async () => {
  const client = new FakeClient();
  client.info.state.status = "busy";
  await client.start();
  await client.pass(60);
  assert.deepEqual([client.consultations.length, client.files.has("/beat")], [1, true]);
});

test("a wake comes once, and its order is obeyed and reported", async () => {
  const client = await started(({ trigger }, client) => {
    if (trigger === "wake")
      return { order: client.newOrder({ type: "warm", prompt: ".", sendBy: 1_120 }), text: "Pinging" };
    return { schedule: { ...SCHEDULE, wakeAt: client.acts.length ? null : 1_100 } };
  });
  await client.pass(97);
  assert.deepEqual(client.acts, []);
  await client.pass(600);
  assert.deepEqual(triggers(client), ["change", "wake", "change"]);
  assert.deepEqual([client.acts.length, client.shown], [1, ["Pinging"]]);
});

test("the band follows its schedule, and yields to a turn", async () => {
  const bands = [
    { start: 1_010, text: "Expiring" },
    { start: 1_020, text: null },
  ];
  const client = await started(() => ({ schedule: { ...SCHEDULE, bands } }));
  assert.equal(await client.raise("ui.render", BAND), PASSED_ON);
  await client.pass(10);
  assert.equal(await client.raise("ui.render", BAND), "Expiring");
  assert.equal(await client.raise("ui.render", { props: { isWorking: true } }), PASSED_ON);
  await client.pass(10);
  assert.equal(await client.raise("ui.render", BAND), PASSED_ON);
  assert.equal(client.consultations.length, 1);
});

test("/advise is for the user's eyes only", async () => {
  const client = await started(({ trigger }) => ({ text: trigger === "advise" ? "Compact." : null }));
  assert.deepEqual(await client.raise("command.run", { args: "" }), { text: "Compact.", isTextDisplayOnly: true });
  assert.deepEqual(client.shown, []);
});

for (const [name, stop] of [
  ["uninstalling", (client) => client.files.delete(INSTALLATION)],
  ["leaving the client", (client) => client.raise("session.end", { reason: "prompt_input_exit" })],
]) {
  test(`${name} stops it`, async () => {
    const client = await new FakeClient().start();
    await stop(client);
    await client.pass(1);
    assert.equal(await client.order({ type: "clear" }), null);
    assert.equal(client.files.has("/beat"), false);
  });
}

test("after a clear it beats for the new session only", async () => {
  const client = await started(({ state }) => ({
    schedule: { ...SCHEDULE, session: state.session, heartbeatFile: `/${state.session}` },
  }));
  await client.raise("session.end", { reason: "clear" });
  client.id = "next";
  await client.pass(4);
  assert.deepEqual([client.files.has("/cart"), client.files.has("/next")], [false, true]);
});

test("it stays out of a run with no person", async () => {
  const client = await new FakeClient().start(false);
  assert.deepEqual([client.consultations, client.files.has("/beat")], [[], false]);
});

test("when the program fails, prompts go through, and it is tried only a few times more", async () => {
  const client = await cold();
  client.program = () => assert.fail("broken");
  await client.pass(10);
  assert.equal(await client.raise("prompt.submit", TYPED), PASSED_ON);
  await client.pass(600);
  assert.deepEqual([client.consultations.length, client.files.has("/beat")], [7, false]);
});

function keptWarm(isBroken) {
  return started(({ trigger }, client) => {
    assert.ok(!isBroken(client.now / 1000), "no such file");
    if (client.acts.length) return {};
    const isDue = trigger === "wake" && client.now >= 1_275_000;
    const order = isDue ? client.newOrder({ type: "warm", prompt: ".", sendBy: 1_297 }) : null;
    return { schedule: { ...SCHEDULE, wakeAt: isDue ? null : 1_275, pingAt: 1_275 }, order };
  });
}

test("a failed start of the program does not end keeping warm", async () => {
  const client = await keptWarm((now) => now > 1_100 && now < 1_285);
  await client.pass(300);
  assert.deepEqual([client.acts.map(([name]) => name), client.shown], [["ping"], []]);
});

test("if the program stays away past the time for a ping, the screen says that keeping warm has stopped", async () => {
  const client = await keptWarm((now) => now > 1_100);
  await client.pass(300);
  assert.match(await client.raise("ui.render", BAND), /Stopped keeping warm/);
  assert.match(client.shown.join(), /no such file/);
  assert.deepEqual([client.shown.length, client.files.has("/beat")], [1, false]);
});

test("a turn that dies on an error is reported as failed", async () => {
  const client = await new FakeClient().start();
  await client.raise("turn.start", {});
  await client.raise("turn.complete", { reason: "error" });
  await client.pass(3);
  assert.equal(client.consultations.at(-1).state.turn, "failed");
});

test("only what a person typed into an idle, cold session is asked about", async () => {
  const client = await cold();
  await client.raise("prompt.submit", TYPED);
  await client.pass(10);
  for (const other of [{ origin: { kind: "scheduled-trigger" } }, { turnId: "t" }]) {
    await client.raise("prompt.submit", { ...TYPED, ...other });
  }
  assert.deepEqual(client.asked, []);
  assert.equal(await client.raise("prompt.submit", TYPED), PASSED_ON);
  assert.deepEqual(client.asked, [["Send", "Hand off", "Keep"]]);
});

test("keeping the prompt, or dismissing the question, sends nothing", async () => {
  const client = await cold();
  await client.pass(10);
  for (client.choose of [() => "Keep", () => assert.fail("dismissed")]) {
    assert.match((await client.raise("prompt.submit", TYPED)).drop, /Not sent/);
  }
  await client.pass(5);
  assert.deepEqual(client.acts, []);
});

test("after a handoff the prompt is left for the user to send", async () => {
  const client = await cold();
  await client.pass(10);
  client.choose = () => "Hand off";
  assert.ok((await client.raise("prompt.submit", TYPED)).drop);
  await client.pass(2);
  assert.deepEqual(client.acts[0][1].additionalContext, ["# Handoff"]);
  assert.deepEqual([client.acts.length, client.shown.at(-1)], [1, "Press Enter to send your prompt."]);
});

test("the heartbeat says when a ping is scheduled", async () => {
  const client = await started(() => ({ schedule: { ...SCHEDULE, pingAt: 1_275 } }));
  assert.equal(JSON.parse(client.files.get("/beat")).pingAt, 1_275);
});

test("only the idle compaction is held off, and only for the time that was promised", async () => {
  const client = await started(() => ({ schedule: { ...SCHEDULE, noIdleCompactionUntil: 1_100 } }));
  const compaction = (changes) => client.compact({ trigger: "auto", ...changes });
  assert.ok((await compaction()).skip);
  assert.equal(await compaction({ trigger: "manual" }), client.summary);
  assert.equal(await compaction({ agentId: "a subagent" }), client.summary);
  await client.raise("turn.start", {});
  assert.equal(await compaction(), client.summary);
  await client.raise("turn.complete", { reason: "answer" });
  await client.pass(100);
  assert.equal(await compaction(), client.summary);
});

test("a typed answer counts if it can mean only one option", () => {
  assert.equal(optionMeant(["Trim", "No"], "YES"), "Trim");
  assert.equal(optionMeant(["Send: $1", "Trim and send: $0.20", "Keep"], "trim"), "Trim and send: $0.20");
  assert.equal(optionMeant(["Until 12:00", "Until 13:00", "No"], "until"), undefined);
  assert.equal(optionMeant(["Until 12:00", "Until 13:00", "No"], "yes"), undefined);
});
