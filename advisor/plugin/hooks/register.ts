// The plugin's hooks. Prices and policy belong to session-advisor; the plugin reports, shows and obeys.

import { advise } from "./advise.ts";
import { trimIfItPays } from "./automatic-trim.ts";
import type { On } from "./client.ts";
import { afterFailure, onCompaction, restoreThreshold } from "./compactions.ts";
import { connect, disconnect, lookSoon } from "./connection.ts";
import { newMemory } from "./memory.ts";
import { quietly } from "./quietly.ts";
import { withBrief } from "./resets.ts";
import { reasonToDeny } from "./stub-guard.ts";
import { reasonToHold } from "./typed-prompt.ts";

const ENDINGS = { answer: "finished", aborted: "interrupted", refusal: "failed", error: "failed" } as const;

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
    memory.clearedFrom = event.reason === "clear" ? event.sessionId : undefined;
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

  on("session.stop", (_, event, next) => {
    memory.isStopped = true;
    return next(event);
  });

  on("prompt.change", (_, event, next) => {
    if (event.origin.kind === "clear") memory.isStopped = false; // the user has sent something
    return next(event);
  });

  on("turn.start", (_, event, next) => {
    if (event.agentId === undefined) {
      memory.turn = "running";
      memory.isStopped = false;
    }
    return next(event);
  });

  on("turn.step", async function* ($, event, next) {
    if (event.agentId === undefined) {
      memory.cachedModel = event.model;
      await quietly($, restoreThreshold($, memory)); // in case the client did not compact after all
    }
    return yield* next(event);
  });

  on("turn.complete", async ($, event, next) => {
    if (event.agentId === undefined) {
      memory.turn = ENDINGS[event.reason] ?? "failed";
      await quietly($, restoreThreshold($, memory));
    }
    return next(event);
  });

  on("prompt.submit", async ($, event, next) => {
    const drop = await quietly($, reasonToHold($, memory, event));
    if (drop) return { drop };
    const result = await next(event);
    if ("drop" in result && result.drop) await quietly($, restoreThreshold($, memory)); // another hook stopped it
    return result;
  });

  on("session.compact", ($, event, next) => onCompaction($, memory, event, next)).catch((_, event) =>
    afterFailure(memory, event),
  );

  on("classic.PostToolBatch", async ($, event, next) => {
    const result = await next(event);
    if (event.agent_id === undefined) await quietly($, trimIfItPays($, memory));
    return result;
  });

  on("tool.call", (_, event, next) => {
    const deny = reasonToDeny(event);
    return deny ? { deny } : next(event);
  });

  on("command.run", { command: "advise" }, async ($, event) => {
    return { text: await advise($, memory, event.args), isTextDisplayOnly: true };
  });

  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    if (memory.band === null || event.props.hasSurvey || event.props.isWorking) return next(event);
    const { Text } = $.ui.resolve(event);
    return Text({ dimColor: true, children: memory.band });
  });
}
