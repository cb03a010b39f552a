import assert from "node:assert/strict";
import { test } from "node:test";
import { TRIM_INSTRUCTIONS } from "../../advisor/plugin/hooks/protocol.ts";
import { applyEdits } from "../../advisor/plugin/hooks/trim/edits.ts";
import { FakeClient, PASSED_ON, SCHEDULE } from "./fake-client.ts";

const STUB = "[Trimmed: 1,200 lines of output, now in /home/a b/trimmed/cart/0123456789ab.txt]";
const THRESHOLD = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";
const NO_EDITS = { droppedRows: [], results: {}, inputs: {}, mergedReplies: [] };
const DROP_REPLY = { ...NO_EDITS, droppedRows: ["uuid of reply"] };
const TYPED = { text: "Go on", origin: { kind: "composer" } };

const row = (handle, role, fields = {}) => ({ handle, role, text: "", toolUses: [], ...fields });
const call = (id, input) => ({ tool_use_id: id, tool: "Write", input });
const result = (id, text, isError = false) => ({ tool_use_id: id, isError, text });

/** A client whose program answers a compaction with `onCompaction`, and wants a trim before every request. */
function started(onCompaction, schedule = {}) {
  const client = new FakeClient();
  client.program = ({ trigger }) => {
    if (trigger === "compaction") return onCompaction();
    return { schedule: { ...SCHEDULE, mindsColdRequests: true, coldFrom: 0, ...schedule }, trimsFirst: true };
  };
  return client.start();
}

const causes = (client) => client.consultations.flatMap(({ compaction }) => compaction?.cause ?? []);

test("rows without an edit keep their handles, and dropped rows go", () => {
  const rows = [row("prompt", "user", { text: "Hi" }), row("thinking", "assistant"), row(undefined, "user")];
  assert.deepEqual(applyEdits(rows, { ...NO_EDITS, droppedRows: ["thinking"] }), [rows[0], rows[2]]);
});

test("a stub replaces only its own result, in a row with no handle", () => {
  const rows = [row("results", "user", { toolResults: [result("a", "long", true), result("b", "short")] })];
  assert.deepEqual(applyEdits(rows, { ...NO_EDITS, results: { a: STUB } }), [
    { role: "user", text: "", toolUses: [], toolResults: [result("a", STUB, true), result("b", "short")] },
  ]);
});

test("a rebuilt reply is one row with all its text and calls, ahead of all its results", () => {
  const rows = [
    row("text", "assistant", { text: "Two files." }),
    row("first", "assistant", { toolUses: [call("a", { content: "long" })] }),
    row("first result", "user", { toolResults: [result("a", "ok")] }),
    row("second", "assistant", { toolUses: [call("b", { content: "short" })] }),
    row("second result", "user", { toolResults: [result("b", "ok")] }),
  ];
  const edits = { ...NO_EDITS, inputs: { a: { trimmed: STUB } }, mergedReplies: [["text", "first", "second"]] };
  const toolUses = [call("a", { trimmed: STUB }), call("b", { content: "short" })];
  assert.deepEqual(applyEdits(rows, edits), [{ role: "assistant", text: "Two files.", toolUses }, rows[2], rows[4]]);
});

test("a stub is neither written nor run", async () => {
  const client = await new FakeClient().start();
  const calls = [
    { tool: "Write", content: `before\n${STUB}\nafter` },
    { tool: "Edit", old_string: "a", new_string: STUB },
    { tool: "MultiEdit", edits: [{ new_string: "a" }, { new_string: STUB }] },
    { tool: "NotebookEdit", new_source: STUB },
    { tool: "Bash", command: `echo '${STUB}' > a.py` },
    { tool: "mcp__files__edit", changes: [{ newText: STUB }] },
  ];
  for (const each of calls) assert.ok((await client.raise("tool.call", each)).deny, each.tool);
});

test("a stub can be removed or searched for, and its file can be read", async () => {
  const client = await new FakeClient().start();
  const calls = [
    { tool: "Edit", old_string: STUB, new_string: "the real text" },
    { tool: "Grep", pattern: STUB },
    { tool: "Bash", command: "cat /home/trimmed/cart/0123456789ab.txt" },
    { tool: "Write", content: "[Trimmed: the hedge]" },
    { tool: "mcp__files__edit", changes: [null, 3] },
  ];
  for (const each of calls) assert.equal(await client.raise("tool.call", each), PASSED_ON, each.tool);
});

test("an ordered trim applies the program's edits, calls no model and leaves one line", async () => {
  const client = await started(() => ({ trim: DROP_REPLY, text: "Trimmed." }));
  client.rows.push(row("thinking", "assistant"));
  const answer = await client.order({ type: "trim" });
  assert.deepEqual([answer.refusal, client.acts, client.shown], [undefined, [], ["Trimmed."]]);
  assert.deepEqual(client.compacted.messages, [client.rows[0], ...client.rows.slice(2)]);
  assert.deepEqual(client.consultations.find(({ compaction }) => compaction).compaction, {
    cause: "trim",
    isAutomatic: false,
    rows: client.rows.map(({ handle }) => handle),
    blankRows: ["thinking"],
  });
});

const FAILURES = {
  "finds nothing to trim": () => ({ text: "Nothing was trimmed." }),
  crashes: () => assert.fail("killed"),
  "gives edits that cannot be applied": () => ({ trim: {} }),
};

for (const [name, failure] of Object.entries(FAILURES)) {
  test(`an ordered trim writes no summary if the program ${name}`, async () => {
    const client = await started(failure);
    assert.ok((await client.order({ type: "trim" })).refusal);
    assert.ok(client.compacted.skip);
    assert.deepEqual(client.acts, []);
  });

  test(`an automatic trim writes no summary, and restores the threshold, if the program ${name}`, async () => {
    const client = await started(failure);
    await client.raise("prompt.submit", TYPED);
    assert.ok((await client.compact({ trigger: "auto" })).skip);
    assert.deepEqual([client.acts, client.variables.get(THRESHOLD)], [[], undefined]);
  });

  test(`the client's own compaction still runs if the program ${name}`, async () => {
    const client = await started(failure, { joinsCompactions: true });
    await client.compact({ trigger: "manual", instructions: TRIM_INSTRUCTIONS });
    assert.deepEqual(await client.compact({ trigger: "auto" }), client.summary);
  });
}

const ENDINGS = {
  "the trim": (client) => client.compact({ trigger: "auto" }),
  "a request with no compaction": (client) => client.request("opus"),
  "the end of the turn": (client) => client.raise("turn.complete", { reason: "aborted" }),
};

for (const [name, ending] of Object.entries(ENDINGS)) {
  test(`the user's own threshold is back after ${name}`, async () => {
    const client = await started(() => ({ trim: DROP_REPLY }));
    client.variables.set(THRESHOLD, "70");
    await client.raise("prompt.submit", TYPED);
    await client.raise("prompt.submit", TYPED);
    assert.equal(client.variables.get(THRESHOLD), "1");
    await ending(client);
    assert.equal(client.variables.get(THRESHOLD), "70");
  });
}

test("the lowered threshold does not compact a subagent", async () => {
  const client = await started(() => ({ trim: DROP_REPLY }));
  await client.raise("prompt.submit", TYPED);
  assert.ok((await client.compact({ trigger: "auto", agentId: "a1" })).skip);
  await client.compact({ trigger: "auto" });
  assert.deepEqual([causes(client), client.acts], [["automatic trim"], []]);
  assert.ok((await client.compact({ trigger: "auto", agentId: "a1" })).skip);
  await client.pass(3);
  assert.deepEqual(await client.compact({ trigger: "auto", agentId: "a1" }), client.summary);
});

test("the user's words follow the summary, ahead of the newest messages", async () => {
  const client = await started(() => ({ appendix: "User: Hi" }));
  client.summary.messages.push({ role: "assistant", text: "Newest" });
  await client.order({ type: "compact", instructions: "Keep the plan." });
  const texts = client.compacted.messages.map(({ text }) => text);
  assert.deepEqual([texts, causes(client)], [["Summary", "User: Hi", "Newest"], ["compact"]]);
});

test("the client's own compaction is left alone unless the user has turned that on", async () => {
  const client = await started(() => ({ trim: DROP_REPLY }));
  assert.deepEqual(await client.compact({ trigger: "auto" }), client.summary);
  assert.deepEqual(causes(client), []);
});

test("a subagent's compaction does not let a failing trim become a summary", async () => {
  const client = await started(async () => {
    await client.compact({ trigger: "auto", agentId: "helper" });
    return { trim: {} }; // applying these edits throws
  });
  const result = await client.compact({ trigger: "manual", instructions: TRIM_INSTRUCTIONS });
  assert.match(result.skip, /Nothing was trimmed/);
});

test("an Escape during a trim leaves the box as it was", async () => {
  const client = await started(() => ({}));
  client.$.command.run = async ({ args }) => {
    await client.raise("session.stop", {});
    client.draft = `/compact ${args}`;
  };
  assert.ok((await client.order({ type: "trim" })).refusal);
  assert.equal(client.draft, "");
});

test("a prompt that ran into the trim's command pays for no summary, and goes back in the box", async () => {
  const client = await started(() => ({}));
  assert.ok((await client.compact({ trigger: "manual", instructions: `${TRIM_INSTRUCTIONS}Fix the test` })).skip);
  await client.pass(1);
  assert.deepEqual([client.acts, client.draft], [[], "Fix the test"]);
});
