// The table of durable timers, by name.

import {KeyedList, byId, html, setAttributes, setText} from "./ui-dom.js";
import {number} from "./ui-format.js";
import {Notice} from "./ui-notices.js";

/** The gravest first. Timers are parked when their handler has failed too often. */
const LOOKS = [
  {label: "Failing", style: "bad", fits: counts => counts.parked > 0},
  {label: "Overdue", style: "late", fits: counts => counts.overdue > 0},
  {label: "On time", style: "", fits: () => true},
];

export class DurableTable {
  #rows;
  #notice = new Notice("durable", byId("durable"), "counts");
  #unreadable = false;

  /** `act(action, textOnSuccess)` sends an action to the control endpoint. */
  constructor(act) {
    this.#rows = new KeyedList(byId("durable-names"), ({name}) => name, ({name}) => nameRow(name, act));
  }

  /** While the database cannot be read, the last counts stay. */
  show(durable, status) {
    byId("durable").hidden = !status;
    this.#unreadable = status?.readable === false;
    if (status?.readable) {
      const names = Object.entries(durable.names)
          .map(([name, counts]) => ({name, counts, rank: LOOKS.findIndex(look => look.fits(counts))}));
      this.#rows.show(names.sort((one, other) => one.rank - other.rank));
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

function nameRow(name, act) {
  const state = html("span", {class: "state"});
  const [pending, overdue, parked] = ["Pending", "Overdue", "Parked"]
      .map(label => html("td", {"data-label": label, class: "number"}));
  const retry = html("button", {"aria-label": `Retry parked: ${name}`}, "Retry parked");
  retry.onclick = () => act({action: "retry", timers: name}, `Retrying the parked timers of ${name}.`);
  const element = html("tr", {},
      html("th", {scope: "row"}, name), html("td", {class: "wide"}, state), pending, overdue, parked,
      html("td", {class: "actions"}, retry));

  function update({counts, rank}) {
    setAttributes(element, {class: LOOKS[rank].style});
    setText(state, LOOKS[rank].label);
    setText(pending, number(counts.pending));
    setText(overdue, number(counts.overdue));
    setText(parked, number(counts.parked));
    retry.hidden = counts.parked === 0;
  }

  return {element, update};
}
