// The plugin's hooks. Prices and policy belong to session-advisor; the plugin reports, shows and obeys.

import { advise } from "./advise.ts";
import { beginTurn, countCalls } from "./brake/counting.ts";
import { closableQuestion, releaseAll } from "./brake/pauses.ts";
import { reasonNotToSpawn } from "./brake/plan-limits.ts";
import { startSoThatItCanWait } from "./brake/stall-limit.ts";
import { newTurnCounts } from "./brake/state.ts";
import type { On } from "./client.ts";
import { beforeRequest } from "./gate.ts";
import { attendedHost } from "./hosts.ts";
import { connect, disconnect, lookSoon } from "./link/connection.ts";
import { newMemory } from "./memory.ts";
import { withBrief } from "./moves/resets.ts";
import { beforePrompt } from "./prompts.ts";
import { quietly } from "./quietly.ts";
import { afterFailure, onCompaction } from "./trim/compactions.ts";
import { reasonToDeny } from "./trim/stub-guard.ts";
import { forgetComingTrim, restoreThreshold } from "./trim/threshold.ts";
import { isRejection, noteTurnEnd, noteTurnStart, step } from "./turns.ts";

export function register(on: On): void {
  const memory = newMemory();

  // The session

  on("session.start", async ($, event, next) => {
    const host = await quietly($, attendedHost($, event.isInteractive));
    if (host) await quietly($, connect($, memory, host));
    return next(event);
  });

  on("session.end", async ($, event, next) => {
    const anotherSessionFollows = event.reason === "clear" || event.reason === "resume";
    memory.turn = "finished";
    memory.wasRejected = false;
    memory.cachedModel = undefined;
    memory.heldBack = undefined;
    memory.counts = newTurnCounts();
    await quietly($, releaseAll($, memory));
    memory.clearedFrom = event.reason === "clear" ? event.sessionId : undefined;
    await quietly($, forgetComingTrim($, memory));
    if (!anotherSessionFollows) await quietly($, disconnect($, memory));
    return next(event);
  });

  on("classic.SessionStart", async ($, event, next) => {
    const result = await next(event);
    const isConnected = memory.timers.length > 0;
    return isConnected && event.source === "clear" ? withBrief($, memory, event.cwd, result) : result;
  });

  on("session.state", ($, event, next) => {
    lookSoon($, memory);
    return next(event);
  });

  on("session.stop", async ($, event, next) => {
    memory.isStopped = true;
    await quietly($, restoreThreshold($, memory));
    return next(event);
  });

  on("prompt.change", (_, event, next) => {
    if (event.origin.kind === "clear") memory.isStopped = false; // the user has sent something
    return next(event);
  });

  // The three ways to a request. `turn.start` and `turn.step` come too late for a trim.

  on("prompt.submit", async ($, event, next) => {
    const drop = await quietly($, beforePrompt($, memory, event));
    if (drop) return { drop };
    const result = await next(event);
    if ("drop" in result && result.drop) await quietly($, forgetComingTrim($, memory)); // another hook stopped it
    return result;
  });

  on("session.append", { door: "command" }, async ($, event, next) => {
    const result = await next(event);
    const text = event.message.content[0]?.text ?? "";
    if (event.agentId === undefined && memory.turn !== "running" && text.startsWith("<bash-stdout>")) {
      await quietly($, beginTurn($, memory));
      memory.heldBack = await quietly($, beforeRequest($, memory, { typed: { text, from: "shell" } }));
    }
    return result;
  });

  on("classic.PostToolBatch", async ($, event, next) => {
    const result = await next(event);
    const note = await quietly($, countCalls($, memory, event.agent_id, event.tool_calls));
    if (event.agent_id === undefined) {
      // Under `opusplan`, entering or leaving plan mode changes the model.
      const isOrdinaryStep = !event.tool_calls.some((call) => call.tool_name.endsWith("PlanMode"));
      await quietly($, beforeRequest($, memory, { isOrdinaryStep }));
    }
    return note ? { ...result, additionalContext: [...(result.additionalContext ?? []), note] } : result;
  });

  // Turns

  on("turn.start", async ($, event, next) => {
    if (event.agentId === undefined) await quietly($, noteTurnStart($, memory, event.text));
    return next(event);
  });

  on("turn.step", async function* ($, event, next) {
    return yield* step($, memory, event, () => next(event));
  });

  on("classic.StopFailure", (_, event, next) => {
    if (event.agent_id === undefined) memory.wasRejected = isRejection(event);
    return next(event);
  });

  on("turn.complete", async ($, event, next) => {
    if (event.agentId === undefined) await quietly($, noteTurnEnd($, memory, event.reason));
    return next(event);
  });

  on("session.compact", ($, event, next) => onCompaction($, memory, event, next)).catch((_, event) =>
    afterFailure(memory, event),
  );

  on("tool.call", (_, event, next) => {
    const deny = reasonToDeny(event);
    if (deny) return { deny };
    return closableQuestion(memory, event, () => next(event)) ?? next(event);
  });

  on("agent.spawn", async ($, event, next) => {
    const deny = event.resume ? undefined : await quietly($, reasonNotToSpawn($, memory));
    return deny ? { deny } : startSoThatItCanWait($, memory, () => next(event));
  });

  // What the user sees

  on("command.run", { command: "advise" }, async ($, event) => {
    return { text: await advise($, memory, event.args), isTextDisplayOnly: true };
  });

  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    const isInTheWay = event.props.hasSurvey || (event.props.isWorking && memory.pauses.length === 0);
    if (memory.band === null || isInTheWay) return next(event);
    const { Text } = $.ui.resolve(event);
    return Text({ dimColor: true, children: memory.band });
  });
}
