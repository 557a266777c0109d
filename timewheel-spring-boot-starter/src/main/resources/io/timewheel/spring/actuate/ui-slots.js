// The buttons for the fullest slots, and the list of the slot that is open.

import {byId, html, setAttributes, setText} from "./ui-dom.js";
import {exactTime, millisOf, number} from "./ui-format.js";
import {KeyedList, textRow} from "./ui-list.js";

const FULLEST_SHOWN = 5;
const OVERFLOW = "overflow";

export class SlotPanel {
  #fullest;
  #timers = new KeyedList(byId("timers"), (_, index) => index,
      timer => textRow(timer, ({name, due}) => [name, exactTime(Date.parse(due))]));

  /** `onOpen({level, index})` is called when the user opens a slot. */
  constructor(onOpen) {
    this.#fullest = new KeyedList(byId("fullest"), nameOf, slot => slotButton(slot, onOpen));
  }

  /** `sample` is the reply for the open slot, if one is open. */
  show(report, sample) {
    const fullest = fullestOf(report);
    this.#fullest.show(fullest.map(slot => ({...slot, open: sample !== null && nameOf(slot) === nameOf(sample)})));
    byId("no-slots").hidden = fullest.length > 0;
    byId("slot").hidden = !sample;
    if (!sample) return;
    const shown = sample.pending > sample.timers.length ? `, ${sample.timers.length} shown` : "";
    setText(byId("slot-title"), `${nameOf(sample)}: ${number(sample.pending)} pending${shown}`);
    setText(byId("slot-window"), windowOf(report, sample));
    byId("timers-box").hidden = sample.timers.length === 0;
    this.#timers.show(sample.timers);
  }

  reveal() {
    byId("slot").scrollIntoView({block: "nearest"});
  }
}

/** A slot is read just after the report. This gives the report its count, so that the two agree. */
export function withSample(report, sample) {
  if (sample.level === OVERFLOW) return {...report, overflow: sample.pending};
  const levels = report.levels.map(level => {
    if (level.name !== sample.level) return level;
    const earlier = level.slots.find(({index}) => index === sample.index);
    const slot = {...earlier, index: sample.index, pending: sample.pending};
    const slots = [...level.slots.filter(({index}) => index !== sample.index), slot];
    return {...level, slots: slots.filter(({pending}) => pending > 0).sort((one, other) => one.index - other.index)};
  });
  return {...report, levels};
}

function nameOf({level, index}) {
  return level === OVERFLOW ? OVERFLOW : `${level} ${index}`;
}

/** The overflow has no place in the picture, so it has a button whenever it holds a timer. */
function fullestOf({levels, overflow}) {
  const fullest = levels
      .flatMap(({name, slots}) => slots.map(({index, pending}) => ({level: name, index, pending})))
      .sort((one, other) => other.pending - one.pending)
      .slice(0, FULLEST_SHOWN);
  return overflow > 0 ? [...fullest, {level: OVERFLOW, index: 0, pending: overflow}] : fullest;
}

function slotButton({level, index}, onOpen) {
  const count = html("strong");
  const element = html("button", {}, `${nameOf({level, index})}: `, count);
  element.onclick = () => onOpen({level, index});
  return {
    element,
    update({pending, open}) {
      setText(count, number(pending));
      setAttributes(element, {"aria-current": open});
    },
  };
}

function windowOf(report, sample) {
  if (sample.pending === 0) return "Empty.";
  if (sample.level === OVERFLOW) return "Beyond the five levels.";
  const level = report.levels.find(({name}) => name === sample.level);
  const {dueFrom} = level.slots.find(({index}) => index === sample.index);
  if (!dueFrom) return ""; // The slot filled between the two readings.
  const from = Date.parse(dueFrom);
  return `From ${exactTime(from)} until ${exactTime(from + millisOf(level.slotSpan))}. A postponed timer is due later.`;
}
