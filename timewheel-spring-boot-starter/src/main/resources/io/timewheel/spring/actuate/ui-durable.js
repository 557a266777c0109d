// The table of durable timers, by name.

import {buttonCell} from "./ui-buttons.js";
import {byId, html, setAttributes, setName, setText} from "./ui-dom.js";
import {countOf, number} from "./ui-format.js";
import {KeyedList} from "./ui-list.js";
import {Notice} from "./ui-notices.js";

/** The gravest first. Timers are parked when their handler has failed too often. */
const LOOKS = [
  {label: "Failing", style: "bad", fits: counts => counts.parked > 0},
  {label: "Overdue", style: "late", fits: counts => counts.overdue > 0},
  {label: "On time", style: "", fits: () => true},
];

/** The line at the top gives up to this many names for a problem, and beyond that their number. */
const MOST_NAMED = 3;

export class DurableTable {
  #rows;
  #notice = new Notice("durable", byId("durable"), "counts");
  #unreadable = false;

  /** `act(offer)` is called when a button is pressed. */
  constructor(act) {
    this.#rows = new KeyedList(byId("durable-names"), ({name}) => name, ({name}) => nameRow(name, act));
  }

  /** While the database cannot be read, the last counts stay. */
  show(durable, status) {
    byId("durable").hidden = !status;
    this.#unreadable = status?.readable === false;
    if (status?.readable) {
      this.#rows.show(ranked(durable));
      this.#notice.readAt = Date.now() - status.ageMillis;
      setText(byId("durable-counts"), `${number(durable.pending)} pending, on all instances`);
    }
    byId("durable-table").hidden = byId("durable-names").rows.length === 0;
  }

  showFreshness() {
    if (this.#unreadable) this.#notice.showFailure("The database of the durable timers cannot be read.");
    else this.#notice.hide();
  }
}

/** For the line at the top. */
export function durableConcerns(durable, status) {
  if (!status) return [];
  if (!status.readable) return [{text: "durable timers that cannot be read", style: "bad"}];
  const all = ranked(durable);
  return LOOKS.flatMap(({label, style}, rank) => {
    const names = all.filter(each => each.rank === rank).map(({name}) => name);
    if (!style || names.length === 0) return [];
    const which = names.length > MOST_NAMED ? countOf(names.length, "name") : names.join(" and ");
    return [{text: `${label.toLowerCase()} timers of ${which}`, style}];
  });
}

/** The gravest first. A rank is an index into LOOKS. */
function ranked(durable) {
  return Object.entries(durable.names)
      .map(([name, counts]) => ({name, counts, rank: LOOKS.findIndex(look => look.fits(counts))}))
      .sort((one, other) => one.rank - other.rank);
}

function offers(name, counts) {
  return [{
    label: "Retry parked",
    request: {action: "retry", timers: name},
    done: ({retried}) => retried > 0
        ? `Retrying ${countOf(retried, "parked timer")} of ${name}.`
        : `No timer of ${name} was parked, so nothing was retried.`,
    absent: counts.parked === 0,
  }];
}

function nameRow(name, act) {
  const title = html("th", {scope: "row"});
  setName(title, name);
  const state = html("span", {class: "state"});
  const [pending, overdue, parked] = ["Pending", "Overdue", "Parked"]
      .map(label => html("td", {"data-label": label, class: "number"}));
  const buttons = buttonCell(name, act);
  const element = html("tr", {}, title, html("td", {class: "wide"}, state), pending, overdue, parked, buttons.element);

  function update({counts, rank}) {
    setAttributes(element, {class: LOOKS[rank].style});
    setText(state, LOOKS[rank].label);
    setText(pending, number(counts.pending));
    setText(overdue, number(counts.overdue));
    setText(parked, number(counts.parked));
    buttons.update(offers(name, counts));
  }

  function showGone() {
    setAttributes(element, {class: "idle gone"});
    setText(state, "No longer listed");
  }

  return {element, update, showGone};
}
