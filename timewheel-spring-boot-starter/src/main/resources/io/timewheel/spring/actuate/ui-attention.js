// The line at the top, which says whether anything needs attention.

import {byId, setAttributes, setText} from "./ui-dom.js";
import {countOf} from "./ui-format.js";
import {durableConcerns} from "./ui-durable.js";
import {jobConcerns} from "./ui-jobs.js";

/** The wait after which the endpoint calls a job overdue. */
const LONG_WAIT_MILLIS = 5000;

/**
 * `reply` is the endpoint's, for all jobs. Each part of the page gives its concerns as `{text, style}`,
 * where the style is "bad" or "late".
 */
export function showAttention(reply) {
  const schedulers = Object.entries(reply.schedulers);
  const concerns = [
    ...schedulers.flatMap(([name, report]) => schedulerConcerns(report, schedulers.length > 1 ? ` in ${name}` : "")),
    ...durableConcerns(reply.durable, reply.durableStatus),
  ];
  const paused = schedulers.reduce((sum, [, {jobCounts}]) => sum + jobCounts.paused, 0);
  const pausedNote = paused > 0 ? ` ${countOf(paused, "job")} ${paused === 1 ? "is" : "are"} paused.` : "";
  if (concerns.length === 0) {
    show(`Nothing needs attention.${pausedNote}`, "well");
  } else {
    show(`Needs attention: ${concerns.map(({text}) => text).join(", ")}.${pausedNote}`,
        concerns.some(({style}) => style === "bad") ? "bad" : "late");
  }
}

export function showAttentionUnknown() {
  show("It is unknown whether anything needs attention.", "idle");
}

/** Tasks that are not jobs have no row, so their wait is told unless an overdue job already tells it. */
function schedulerConcerns({jobCounts, longestWaitMillis}, where) {
  const stalled = longestWaitMillis > LONG_WAIT_MILLIS && jobCounts.overdue === 0;
  return [
    ...jobConcerns(jobCounts, where),
    ...(stalled ? [{text: `tasks${where} that wait for a worker`, style: "late"}] : []),
  ];
}

function show(text, style) {
  setText(byId("attention"), text);
  setAttributes(byId("attention"), {class: style});
}
