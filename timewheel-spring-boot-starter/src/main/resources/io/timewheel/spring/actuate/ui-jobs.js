// The table of jobs.

import {buttonCell} from "./ui-buttons.js";
import {byId, html, setAttributes, setName, setText} from "./ui-dom.js";
import {countOf, duration, localTime, number, relative} from "./ui-format.js";
import {inMemory} from "./ui-kinds.js";
import {KeyedList} from "./ui-list.js";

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

const PROBLEMS = ["stuck", "failing", "overdue"];

export class JobTable {
  #rows;
  #query;

  /** `act(offer)` is called when a button is pressed. */
  constructor(act) {
    this.#rows = new KeyedList(byId("jobs"), ({job, kind}) => JSON.stringify([kind.id, job.name]),
        ({job}) => jobRow(job.name, act));
  }

  show({jobs, jobCounts, time}, scheduler, jobText) {
    const query = JSON.stringify([scheduler, jobText]);
    if (query !== this.#query) this.#rows.clear();
    this.#query = query;
    const kind = inMemory(scheduler);
    this.#rows.show(jobs.map(job => ({job, kind, now: time})));
    byId("job-table").hidden = byId("jobs").rows.length === 0;
    if (jobCounts.total > SEARCH_ABOVE) byId("job-search-box").hidden = false;
    setText(byId("job-counts"), summary(jobCounts, jobs.length, jobText));
  }
}

/** For the line at the top. `where` follows each count, such as " in taskScheduler". */
export function jobConcerns(counts, where) {
  return PROBLEMS.filter(problem => counts[problem] > 0).map(problem =>
      ({text: countOf(counts[problem], `${problem} job`) + where, style: LOOKS[problem.toUpperCase()][1]}));
}

function summary(counts, listed, jobText) {
  if (counts.total === 0) {
    return jobText ? "No name contains that." : "None. Each @Scheduled method would be one.";
  }
  return [
    `${number(counts.total)} ${jobText ? "found" : "in all"}`,
    ...[...PROBLEMS, "paused"]
        .filter(kind => counts[kind] > 0)
        .map(kind => `${number(counts[kind])} ${kind}`),
    ...(listed < counts.total ? [`${listed} listed`] : []),
  ].join(" · ");
}

function jobRow(name, act) {
  const schedule = html("small");
  const state = twoLines({}, "state");
  const nextRun = twoLines({"data-label": "Next"});
  const lastRun = twoLines({"data-label": "Last", class: "wide"});
  const runs = html("td", {"data-label": "Runs", class: "number"});
  const failures = html("td", {"data-label": "Failures", class: "number"});
  const buttons = buttonCell(name, act);
  const element = html("tr", {},
      html("th", {scope: "row"}, jobName(name), schedule),
      state.cell, nextRun.cell, lastRun.cell, runs, failures, buttons.element);

  function update({job, kind, now}) {
    const [label, style] = LOOKS[job.problem ?? job.state];
    setAttributes(element, {class: style});
    setName(schedule, job.schedule);
    state.set(label, stateDetail(job, kind, now));
    nextRun.set(...(job.nextRun ? [relative(job.nextRun, now), localTime(job.nextRun)] : ["–", ""]));
    lastRun.set(...lastRunLines(job.lastRun, now));
    setAttributes(lastRun.cell, {title: job.lastRun?.error ?? ""});
    setText(runs, number(job.runs));
    setText(failures, number(job.failures));
    buttons.update(kind.offers(job));
  }

  function showGone() {
    setAttributes(element, {class: "idle gone"});
    state.set("No longer listed", "");
  }

  return {element, update, showGone};
}

/** The package is fainter than the rest, and a line breaks at a dot before anywhere else. */
function jobName(name) {
  const [, packageName = "", shortName] = name.match(/^((?:[a-z]\w*\.)+(?=[A-Z]))?(.*)$/s);
  const part = (text, attributes) => {
    const span = html("span", attributes);
    setName(span, text);
    return span;
  };
  return html("span", {class: "name"},
      part(packageName, {class: "package"}), ...shortName.split(/(?<=\.)(?=\p{L})/u).map(text => part(text)));
}

function stateDetail(job, kind, now) {
  return [
    job.runningSince && `running for ${duration(Date.parse(now) - Date.parse(job.runningSince))}`,
    job.scheduleError && `stopped by ${simpleName(job.scheduleError)}`,
    job.state === "WAITING" && "waits for a worker",
    job.paused && (job.problem || job.state !== "PAUSED" ? `paused ${kind.pausedNote}` : kind.pausedNote),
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
      setName(second, secondText);
    },
  };
}
