// The table of jobs.

import {KeyedList, byId, html, setAttributes, setText} from "./ui-dom.js";
import {duration, localTime, number, relative} from "./ui-format.js";

const SEARCH_ABOVE = 10;

/** The label and the style for each problem and state. */
const LOOKS = {
  STUCK: ["Stuck", "bad"],
  FAILING: ["Failing", "bad"],
  OVERDUE: ["Overdue", "late"],
  RUNNING: ["Running", "busy"],
  WAITING: ["Waiting", "busy"],
  SCHEDULED: ["Scheduled", ""],
  PAUSED: ["Paused", "idle"],
  ENDED: ["Ended", "idle"],
  CANCELLED: ["Cancelled", "idle"],
};

const OUTCOMES = {SUCCEEDED: "Succeeded", FAILED: "Failed", TIMED_OUT: "Timed out"};

export class JobTable {
  #rows;

  /** `act(action, textOnSuccess)` sends an action to the control endpoint. */
  constructor(act) {
    this.#rows = new KeyedList(byId("jobs"), ({job}) => job.name, ({job}) => jobRow(job.name, act));
  }

  show({jobs, jobCounts, time}, jobText) {
    this.#rows.show(jobs.map(job => ({job, now: time})));
    byId("job-table").hidden = jobs.length === 0;
    if (jobCounts.total > SEARCH_ABOVE) byId("job-search-box").hidden = false;
    setText(byId("job-counts"), summary(jobCounts, jobs.length, jobText));
  }
}

function summary(counts, listed, jobText) {
  if (counts.total === 0) {
    return jobText ? "No name contains that." : "None. Each @Scheduled method would be one.";
  }
  return [
    `${number(counts.total)} ${jobText ? "found" : "in all"}`,
    ...["stuck", "failing", "overdue", "paused"]
        .filter(kind => counts[kind] > 0)
        .map(kind => `${number(counts[kind])} ${kind}`),
    ...(listed < counts.total ? [`${listed} listed`] : []),
  ].join(" · ");
}

function jobRow(name, act) {
  const [, packageName = "", shortName] = name.match(/^((?:[a-z]\w*\.)+(?=[A-Z]))?(.*)$/);
  const schedule = html("small");
  const state = twoLines({}, "state");
  const nextRun = twoLines({"data-label": "Next"});
  const lastRun = twoLines({"data-label": "Last", class: "wide"});
  const runs = html("td", {"data-label": "Runs", class: "number"});
  const failures = html("td", {"data-label": "Failures", class: "number"});
  const toggle = html("button", {class: "toggle"});
  const run = html("button", {"aria-label": `Run now: ${name}`}, "Run now");
  run.onclick = () => act({action: "run", job: name}, `Asked for a run of ${name}.`);
  const element = html("tr", {},
      html("th", {scope: "row"}, html("span", {class: "package"}, packageName), html("wbr"), shortName, schedule),
      state.cell, nextRun.cell, lastRun.cell, runs, failures,
      html("td", {class: "actions"}, toggle, run));

  function update({job, now}) {
    const [label, style] = LOOKS[job.problem ?? job.state];
    setAttributes(element, {class: style});
    setText(schedule, job.schedule);
    state.set(label, stateDetail(job, now));
    nextRun.set(...(job.nextRun ? [relative(job.nextRun, now), localTime(job.nextRun)] : ["–", ""]));
    lastRun.set(...lastRunLines(job.lastRun, now));
    setAttributes(lastRun.cell, {title: job.lastRun?.error ?? ""});
    setText(runs, number(job.runs));
    setText(failures, number(job.failures));
    const stopped = job.paused || job.scheduleError;
    const [verb, action, done] = stopped ? ["Resume", "resume", "Resumed"] : ["Pause", "pause", "Paused"];
    setText(toggle, verb);
    setAttributes(toggle, {"aria-label": `${verb}: ${name}`});
    toggle.onclick = () => act({action, job: name}, `${done} ${name} on this instance.`);
  }

  return {element, update};
}

function stateDetail(job, now) {
  return [
    job.runningSince && `running for ${duration(Date.parse(now) - Date.parse(job.runningSince))}`,
    job.scheduleError && `stopped by ${simpleName(job.scheduleError)}`,
    job.state === "WAITING" && "waits for a worker",
    job.paused && (job.problem || job.state !== "PAUSED") && "paused",
  ].filter(Boolean).join(", ");
}

function lastRunLines(run, now) {
  if (!run) return ["–", ""];
  const errorClass = run.error && simpleName(run.error);
  return [
    `${OUTCOMES[run.outcome]} ${relative(run.started, now)}`,
    [errorClass, `took ${duration(run.durationMillis)}, ${duration(run.latenessMillis)} late`]
        .filter(Boolean).join("\n"),
  ];
}

function simpleName(className) {
  return className.slice(className.lastIndexOf(".") + 1);
}

function twoLines(attributes, firstClass = "") {
  const first = html("span", {class: firstClass});
  const second = html("small");
  return {
    cell: html("td", attributes, first, second),
    set(firstText, secondText) {
      setText(first, firstText);
      setText(second, secondText);
    },
  };
}
