// The plugin's hooks. Prices and policy belong to session-advisor; the plugin reports, shows and obeys.

import { nowInSeconds, type On } from "./client.ts";
import { connect, consult, disconnect, lookSoon, quietly } from "./connection.ts";
import { newMemory } from "./memory.ts";
import { withBrief } from "./resets.ts";
import { reasonToHold } from "./typed-prompt.ts";

export function register(on: On): void {
  const memory = newMemory();

  on("session.start", async ($, event, next) => {
    if (event.isInteractive) await quietly($, connect($, memory));
    return next(event);
  });

  on("session.end", async ($, event, next) => {
    const anotherSessionFollows = event.reason === "clear" || event.reason === "resume";
    memory.turn = "finished";
    memory.cachedModel = undefined;
    if (!anotherSessionFollows) await quietly($, disconnect($, memory));
    return next(event);
  });

  on("classic.SessionStart", async (_, event, next) => {
    const result = await next(event);
    return event.source === "clear" ? withBrief(memory, result) : result;
  });

  on("session.state", ($, event, next) => {
    lookSoon($, memory);
    return next(event);
  });

  on("turn.start", (_, event, next) => {
    if (event.agentId === undefined) memory.turn = "running";
    return next(event);
  });

  on("turn.step", async function* (_, event, next) {
    if (event.agentId === undefined) memory.cachedModel = event.model;
    return yield* next(event);
  });

  on("turn.complete", (_, event, next) => {
    if (event.agentId === undefined) memory.turn = event.isAborted ? "interrupted" : "finished";
    return next(event);
  });

  on("prompt.submit", async ($, event, next) => {
    const drop = await quietly($, reasonToHold($, memory, event));
    return drop ? { drop } : next(event);
  });

  on("session.compact", async ($, event, next) => {
    // An idle compaction and one at the size limit both arrive as "auto". Only the first comes between turns.
    const isIdleCompaction = event.trigger === "auto" && event.agentId === undefined && memory.turn !== "running";
    if (isIdleCompaction && (await nowInSeconds($)) < (memory.schedule?.noIdleCompactionUntil ?? 0)) {
      return { skip: "You asked to keep this conversation warm." };
    }
    return next(event);
  });

  on("command.run", { command: "advise" }, async ($) => {
    const response = await quietly($, consult($, memory, "advise"));
    return { text: response?.text ?? "No advice. Run `session-advisor doctor`.", isTextDisplayOnly: true };
  });

  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    if (memory.band === null || event.props.hasSurvey || event.props.isWorking) return next(event);
    const { Text } = $.ui.resolve(event);
    return Text({ dimColor: true, children: memory.band });
  });
}
