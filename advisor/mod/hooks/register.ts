// The hooks. Prices and policy are session-advisor's; the mod reports, shows and obeys.

import type { On } from "./client.ts";
import { connect, consult, disconnect, lookSoon, newLink, quietly } from "./link.ts";
import { reasonToHold } from "./typed-prompt.ts";

export function register(on: On): void {
  const link = newLink();

  on("session.start", async ($, event, next) => {
    if (event.isInteractive) await quietly($, connect($, link));
    return next(event);
  });

  on("session.end", async ($, event, next) => {
    // After these two the process goes on with another session.
    if (event.reason !== "clear" && event.reason !== "resume") await quietly($, disconnect($, link));
    return next(event);
  });

  on("session.state", ($, event, next) => {
    lookSoon($, link);
    return next(event);
  });

  on("turn.start", (_, event, next) => {
    if (event.agentId === undefined) link.turn = "running";
    return next(event);
  });

  on("turn.complete", (_, event, next) => {
    if (event.agentId === undefined) link.turn = event.isAborted ? "interrupted" : "finished";
    return next(event);
  });

  on("prompt.submit", async ($, event, next) => {
    const drop = await quietly($, reasonToHold($, link, event));
    return drop ? { drop } : next(event);
  });

  on("command.run", { command: "advise" }, async ($) => {
    const reply = await quietly($, consult($, link, "advise"));
    return { text: reply?.text ?? "No advice. Run `session-advisor doctor`.", isTextDisplayOnly: true };
  });

  on("ui.render", { component: "AbovePrompt" }, ($, event, next) => {
    if (link.band === null || event.props.hasSurvey || event.props.isWorking) return next(event);
    const { Text } = $.ui.resolve(event);
    return Text({ dimColor: true, children: link.band });
  });
}
