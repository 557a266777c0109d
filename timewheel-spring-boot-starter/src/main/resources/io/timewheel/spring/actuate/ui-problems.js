// How problems and states look, and how they are counted. Jobs and durable timers share them.

import {duration, number, relative} from "./ui-format.js";

/** The gravest first. Each is also a field of the endpoint's counts. */
export const PROBLEMS = ["stuck", "failing", "overdue", "undeclared"];

/** The label and the style for each problem and state. */
export const LOOKS = {
  STUCK: ["Stuck", "bad"],
  FAILING: ["Failing", "bad"],
  OVERDUE: ["Overdue", "late"],
  UNDECLARED: ["Undeclared", "late"],
  RUNNING: ["Running", "busy"],
  WAITING: ["Waiting", "busy"],
  SCHEDULED: ["Scheduled", ""],
  ON_TIME: ["On time", ""],
  PAUSED: ["Paused", "idle"],
  PARKED: ["Parked", "bad"],
  ENDED: ["Ended", "idle"],
  CANCELLED: ["Cancelled", "idle"],
};

export const OUTCOMES = {SUCCEEDED: "Succeeded", FAILED: "Failed", TIMED_OUT: "Timed out", INTERRUPTED: "Interrupted"};

/** For the line at the top: one concern for each problem that occurs, in the words of `textOf(problem)`. */
export function concerns(counts, textOf) {
  return PROBLEMS.filter(problem => counts[problem] > 0)
      .map(problem => ({text: textOf(problem), style: LOOKS[problem.toUpperCase()][1]}));
}

/** The parts of a table's summary, such as "2 failing" and "100 listed". */
export function tallies(counts, listed) {
  return [
    ...[...PROBLEMS, "paused"].filter(kind => counts[kind] > 0).map(kind => `${number(counts[kind])} ${kind}`),
    ...(listed < counts.total ? [`${listed} listed`] : []),
  ];
}

/** "running for 3 min", with the instance if it may be another. */
export function runningFor({runningSince, instance}, now) {
  const millis = Math.max(0, Date.parse(now) - Date.parse(runningSince));
  return runningSince && `running for ${duration(millis)}${instance ? ` on ${instance}` : ""}`;
}

export function nextAttempt(time, now) {
  return time && `next attempt ${Date.parse(time) > Date.parse(now) ? relative(time, now) : "is due"}`;
}

export function simpleName(className) {
  return className?.slice(className.lastIndexOf(".") + 1);
}
