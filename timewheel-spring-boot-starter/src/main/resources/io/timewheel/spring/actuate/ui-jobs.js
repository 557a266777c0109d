// The table of jobs: those that this instance keeps in memory, and the durable ones.

import {buttonCell} from "./ui-buttons.js";
import {byId, html, setAttributes, setName, setText} from "./ui-dom.js";
import {duration, localTime, number, relative} from "./ui-format.js";
import {DURABLE, inMemory} from "./ui-kinds.js";
import {KeyedList} from "./ui-list.js";
import {LOOKS, OUTCOMES, PROBLEMS, runningFor, simpleName, tallies} from "./ui-problems.js";
import {runsRow} from "./ui-runs.js";

const SEARCH_ABOVE = 10;

export class JobTable {
  #rows;
  #query;
  #lastDurable;

  /** The names of the durable jobs that show their runs. */
  opened = new Set();

  /** `act(offer)` is called when a button is pressed, and `refresh()` when a job is opened or closed. */
  constructor(act, refresh) {
    const toggle = name => {
      if (!this.opened.delete(name)) this.opened.add(name);
      refresh();
    };
    this.#rows = new KeyedList(byId("jobs"),
        ({job, kind, isRuns}) => JSON.stringify([kind.id, job.name, isRuns]),
        ({job, kind, isRuns}) => isRuns ? runsRow(job.name) : jobRow(job.name, kind, act, toggle));
  }

  /** `reply` is the endpoint's. While the database cannot be read, the last durable jobs stay, dimmed. */
  show(reply, scheduler, jobText) {
    const query = JSON.stringify([scheduler, jobText]);
    if (query !== this.#query) {
      this.#rows.clear();
      this.#lastDurable = null;
    }
    this.#query = query;
    this.#lastDurable = reply.durableStatus && (reply.durable ?? this.#lastDurable);
    const sources = [
      {report: reply.schedulers[scheduler], kind: inMemory(scheduler), stale: false},
      {report: this.#lastDurable, kind: DURABLE, stale: !reply.durable},
    ].filter(({report}) => report);
    const entries = sources
        .flatMap(({report, kind, stale}) =>
            report.jobs.map(job => ({job, kind, stale, now: report.time, isOpen: this.opened.has(job.name)})))
        .sort(gravestFirst);
    this.#rows.show(entries.flatMap(entry => entry.kind.hasHistory ? [entry, {...entry, isRuns: true}] : [entry]));
    const counts = sum(sources.map(({report}) => report.jobCounts));
    byId("job-table").hidden = byId("jobs").rows.length === 0;
    if (counts.total + (reply.durable?.timerCounts.total ?? 0) > SEARCH_ABOVE) byId("job-search-box").hidden = false;
    setText(byId("job-counts"), summary(counts, entries.length, jobText));
  }
}

function gravestFirst({job: one}, {job: other}) {
  const rank = ({problem}) => problem ? PROBLEMS.indexOf(problem.toLowerCase()) : PROBLEMS.length;
  return rank(one) - rank(other) || (one.name > other.name) - (one.name < other.name);
}

function sum(counts) {
  return Object.fromEntries(["total", "paused", ...PROBLEMS]
      .map(field => [field, counts.reduce((total, each) => total + (each[field] ?? 0), 0)]));
}

function summary(counts, listed, jobText) {
  if (counts.total === 0) {
    return jobText ? "No name contains that." : "None. Each @Scheduled or @DurableScheduled method would be one.";
  }
  return [`${number(counts.total)} ${jobText ? "found" : "in all"}`, ...tallies(counts, listed)].join(" · ");
}

function jobRow(name, kind, act, toggle) {
  const schedule = html("span");
  const title = html("th", {scope: "row"},
      jobName(name), html("small", {}, html("span", {class: "scope"}, kind.scope), " ", schedule));
  const state = twoLines({class: "status"}, "state");
  const nextRun = twoLines({"data-label": "Next"});
  const lastRun = twoLines({"data-label": "Last", class: "wide"});
  const opener = html("button", {class: "opener", "aria-label": `Recent runs: ${name}`}, "Recent runs");
  opener.onclick = () => toggle(name);
  if (kind.hasHistory) title.append(opener);
  const runs = html("td", {"data-label": "Runs", class: "number"});
  const failures = html("td", {"data-label": "Failures", class: "number"});
  const buttons = buttonCell(name, act);
  const element = html("tr", {}, title, state.cell, nextRun.cell, lastRun.cell, runs, failures, buttons.element);

  function update({job, now, stale, isOpen}) {
    const [label, style] = LOOKS[job.problem ?? job.state];
    setAttributes(element, {class: stale ? `${style} stale` : style});
    setAttributes(opener, {"aria-expanded": isOpen});
    setName(schedule, job.schedule);
    state.set(label, stateDetail(job, kind, now));
    setAttributes(state.cell, {title: job.runningSince ? `Running since ${localTime(job.runningSince)}` : job.error ?? ""});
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
    runningFor(job, now),
    ...kind.notes(job, now),
    job.paused && (job.problem || job.state !== "PAUSED" ? `paused ${kind.pausedNote}` : kind.pausedNote),
  ].filter(Boolean).join(", ");
}

function lastRunLines(run, now) {
  if (!run) return ["–", ""];
  const ended = new Date(Math.min(Date.parse(run.started) + run.durationMillis, Date.parse(now))).toISOString();
  return [
    `${OUTCOMES[run.outcome]} ${relative(ended, now)}`,
    [simpleName(run.error), `took ${duration(run.durationMillis)}, ${duration(run.latenessMillis)} late`]
        .filter(Boolean).join("\n"),
  ];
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
