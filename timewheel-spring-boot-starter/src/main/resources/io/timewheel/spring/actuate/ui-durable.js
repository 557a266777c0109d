// The table of durable timers, by name.

import {buttonCell} from "./ui-buttons.js";
import {byId, html, setAttributes, setName, setText} from "./ui-dom.js";
import {age, countOf, number} from "./ui-format.js";
import {KeyedList} from "./ui-list.js";
import {Notice} from "./ui-notices.js";
import {LOOKS, concerns, nextAttempt, runningFor, simpleName, tallies} from "./ui-problems.js";

const COLUMNS = ["Waiting", "Running", "Retrying", "Parked"];

/** The line at the top gives up to this many names for a problem, and beyond that their number. */
const MOST_NAMED = 3;

/** Counts that are older than this say so. */
const OLD_COUNT_MILLIS = 3000;

export class DurableTable {
  #rows;
  #jobText;
  #notice = new Notice("durable", byId("durable"), "counts");
  #unreadable = false;

  /** `act(offer)` is called when a button is pressed. */
  constructor(act) {
    this.#rows = new KeyedList(byId("durable-names"), ({name}) => name, ({name}) => nameRow(name, act));
  }

  /** While the database cannot be read, the last counts stay. */
  show(durable, status, jobText) {
    byId("durable").hidden = !status;
    this.#unreadable = status?.readable === false;
    if (status?.readable) {
      if (jobText !== this.#jobText) this.#rows.clear();
      this.#jobText = jobText;
      this.#rows.show(durable.timers.map(timers => ({...timers, now: durable.time})));
      this.#notice.readAt = Date.now() - status.ageMillis;
      setText(byId("durable-counts"), summary(durable, status, jobText));
    }
    byId("durable-table").hidden = byId("durable-names").rows.length === 0;
  }

  showFreshness() {
    if (this.#unreadable) this.#notice.showFailure("The database of the durable timers cannot be read.");
    else this.#notice.hide();
  }
}

/** For the line at the top. */
export function timerConcerns({timers, timerCounts}) {
  return concerns(timerCounts, problem => {
    const names = timers.filter(each => each.problem === problem.toUpperCase()).map(({name}) => name);
    const count = timerCounts[problem];
    return `${problem} timers of ${count > Math.min(MOST_NAMED, names.length) ? countOf(count, "name") : names.join(" and ")}`;
  });
}

function summary({timers, timerCounts, pending}, {countAgeMillis}, jobText) {
  return [
    `${countOf(timerCounts.total, "name")} ${jobText ? "found" : "on all instances"}`,
    ...tallies(timerCounts, timers.length),
    pending == null
        ? "waiting and retrying are not counted yet"
        : countAgeMillis > OLD_COUNT_MILLIS && `waiting and retrying as of ${age(countAgeMillis)} ago`,
  ].filter(Boolean).join(" · ");
}

function offers({name, paused, parked}) {
  const offer = (label, action, done) => ({label, request: {action, timers: name}, done});
  const retried = reply => reply.retried > 0
      ? `Retrying ${countOf(reply.retried, "parked timer")} of ${name}${paused ? " once it is resumed" : ""}.`
      : `No timer of ${name} was parked, so nothing was retried.`;
  return [
    paused
        ? offer("Resume", "resume", () => `Resumed ${name} on all instances.`)
        : offer("Pause", "pause", () => `Paused ${name} on all instances, until it is resumed.`),
    {...offer("Retry parked", "retry", retried), absent: parked === 0},
  ];
}

function stateDetail(timers) {
  return [
    timers.problem === "STUCK" && runningFor(timers, timers.now),
    simpleName(timers.error),
    nextAttempt(timers.nextAttempt, timers.now),
    timers.overdue > 0 && `${number(timers.overdue)} overdue`,
    timers.paused && `${timers.problem ? "paused " : ""}on all instances`,
  ].filter(Boolean).join(", ");
}

function nameRow(name, act) {
  const title = html("th", {scope: "row"});
  setName(title, name);
  const state = html("span", {class: "state"});
  const detail = html("small");
  const counts = COLUMNS.map(label => html("td", {"data-label": label, class: "number"}));
  const buttons = buttonCell(name, act);
  const element = html("tr", {}, title, html("td", {class: "wide"}, state, detail), ...counts, buttons.element);

  function update(timers) {
    const [label, style] = LOOKS[timers.problem ?? (timers.paused ? "PAUSED" : "ON_TIME")];
    setAttributes(element, {class: style});
    setText(state, label);
    setName(detail, stateDetail(timers));
    COLUMNS.forEach((column, index) => setText(counts[index], number(timers[column.toLowerCase()])));
    buttons.update(offers(timers));
  }

  function showGone() {
    setAttributes(element, {class: "idle gone"});
    setText(state, "No longer listed");
    setText(detail, "");
  }

  return {element, update, showGone};
}
