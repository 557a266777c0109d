// The wheel's figures: its totals, its levels and its lateness.

import {byId, html, setText} from "./ui-dom.js";
import {duration, millisOf, number} from "./ui-format.js";
import {KeyedList, textRow} from "./ui-list.js";

const totals = new KeyedList(byId("totals"), ([label]) => label, ([label]) => {
  const value = html("dd");
  return {element: html("div", {}, html("dt", {}, label), value), update: ([, text]) => setText(value, text)};
});

const levels = new KeyedList(byId("levels"), ([name]) => name, level => textRow(level, texts => texts));

export function showTotals(report) {
  setText(byId("tick"), `Timers in this instance's memory · Tick ${duration(millisOf(report.tick))}`);
  totals.show([
    ["pending", number(report.pending)],
    ["waiting", number(report.waiting)],
    ["waiting for", report.longestWaitMillis > 0 ? duration(report.longestWaitMillis) : "–"],
    ["running for", report.longestRunMillis > 0 ? duration(report.longestRunMillis) : "–"],
    ...Object.entries(report.totals).map(([name, count]) => [name, number(count)]),
    ...Object.entries(report.keyed).map(([name, count]) => [`keys: ${name}`, number(count)]),
  ]);
  levels.show([
    ...report.levels.map(({name, slotCount, slotSpan, cursor, pending}) =>
        [name, number(slotCount), duration(millisOf(slotSpan)), number(cursor), number(pending)]),
    ["overflow", "", "", "", number(report.overflow)],
  ]);
  const {count, p99Millis, p50Millis} = report.lateness;
  setText(byId("lateness"), count === 0
      ? "No samples: nothing has started lately"
      : `p99 ${number(p99Millis)} (solid), median ${number(p50Millis)} (dashed)`);
}
