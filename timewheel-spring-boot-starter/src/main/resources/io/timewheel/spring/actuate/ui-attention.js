// The line at the top, which says whether anything needs attention.

import {byId, setAttributes, setText} from "./ui-dom.js";
import {countOf} from "./ui-format.js";
import {timerConcerns} from "./ui-durable.js";
import {concerns} from "./ui-problems.js";

/** The wait after which the endpoint calls a job overdue. */
const LONG_WAIT_MILLIS = 5000;

/**
 * `reply` is the endpoint's, for all jobs. Each part of the page gives its concerns as `{text, style}`,
 * where the style is "bad" or "late".
 */
export function showAttention(reply) {
  const schedulers = Object.entries(reply.schedulers);
  const all = [
    ...schedulers.flatMap(([name, report]) => schedulerConcerns(report, schedulers.length > 1 ? ` in ${name}` : "")),
    ...durableConcerns(reply),
  ];
  if (all.length === 0) {
    show(`Nothing needs attention.${pausedNote(reply)}`, "well");
  } else {
    show(`Needs attention: ${all.map(({text}) => text).join(", ")}.${pausedNote(reply)}`,
        all.some(({style}) => style === "bad") ? "bad" : "late");
  }
}

export function showAttentionUnknown() {
  show("It is unknown whether anything needs attention.", "idle");
}

/** Tasks that are not jobs have no row, so their wait is told unless an overdue job already tells it. */
function schedulerConcerns({jobCounts, longestWaitMillis}, where) {
  const stalled = longestWaitMillis > LONG_WAIT_MILLIS && jobCounts.overdue === 0;
  return [
    ...concerns(jobCounts, problem => countOf(jobCounts[problem], `${problem} job`) + where),
    ...(stalled ? [{text: `tasks${where} that wait for a worker`, style: "late"}] : []),
  ];
}

function durableConcerns({durable, durableStatus}) {
  if (!durableStatus) return [];
  if (!durableStatus.readable) return [{text: "durable timers that cannot be read", style: "bad"}];
  return [
    ...concerns(durable.jobCounts, problem => countOf(durable.jobCounts[problem], `${problem} cluster job`)),
    ...timerConcerns(durable),
    ...(durable.pending == null ? [{text: "durable timers that have not been counted", style: "late"}] : []),
  ];
}

function pausedNote({schedulers, durable}) {
  const jobs = [...Object.values(schedulers), durable].reduce((sum, each) => sum + (each?.jobCounts.paused ?? 0), 0);
  const names = durable?.timerCounts.paused ?? 0;
  return (jobs > 0 ? ` ${countOf(jobs, "job")} ${jobs === 1 ? "is" : "are"} paused.` : "")
      + (names > 0 ? ` The timers of ${countOf(names, "name")} are paused.` : "");
}

function show(text, style) {
  setText(byId("attention"), text);
  setAttributes(byId("attention"), {class: style});
}
