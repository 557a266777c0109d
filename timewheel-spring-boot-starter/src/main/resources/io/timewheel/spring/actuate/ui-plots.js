// Plots of the last few minutes. Each point is at the time when it was read, by the browser's clock,
// and a line is broken wherever nothing was read.

import {byId, setAttributes, setText, svg} from "./ui-dom.js";
import {age, number} from "./ui-format.js";

const SHORTEST_SPAN_MILLIS = 60_000;
const LONGEST_SPAN_MILLIS = 300_000;
const GAP_MILLIS = 4000;

const LEFT = 64;
const TOP = 6;
const BOTTOM = 60;

export class Plots {
  /** A value is missing where it was not known. */
  #points = [];
  #plots = [new Plot(byId("pending-plot"), ["pending"]), new Plot(byId("lateness-plot"), ["p99", "median"])];

  add({pending, lateness}) {
    const late = lateness.count > 0 && {p99: lateness.p99Millis, median: lateness.p50Millis};
    this.#push({pending, ...late});
  }

  /** Notes that a reading failed. */
  addGap() {
    this.#push({});
  }

  clear() {
    this.#points = [];
  }

  show() {
    const now = Date.now();
    const span = Math.min(LONGEST_SPAN_MILLIS, Math.max(SHORTEST_SPAN_MILLIS, now - (this.#points[0]?.at ?? now)));
    const points = this.#points.filter(point => point.at >= now - span);
    this.#plots.forEach(plot => plot.show(points, now, span));
  }

  #push(values) {
    const at = Date.now();
    this.#points = [...this.#points.filter(point => point.at >= at - LONGEST_SPAN_MILLIS), {at, ...values}];
  }
}

class Plot {
  #element;
  #names;
  #lines;
  #axis = svg("path", {class: "axis"});
  #most = svg("text", {x: LEFT - 6, y: TOP + 6, "text-anchor": "end"});
  #since = svg("text", {x: LEFT, y: BOTTOM + 16});
  #now = svg("text", {y: BOTTOM + 16, "text-anchor": "end"}, "now");

  /** `names` are the values of a point that this plot draws. */
  constructor(element, names) {
    this.#element = element;
    this.#names = names;
    this.#lines = names.map((_, index) => svg("path", {class: index === 0 ? "series" : "series second"}));
    const zero = svg("text", {x: LEFT - 6, y: BOTTOM, "text-anchor": "end"}, "0");
    element.append(this.#axis, this.#most, zero, this.#since, this.#now, ...this.#lines);
  }

  show(points, now, span) {
    const right = Math.max(LEFT, this.#element.clientWidth - 2);
    const values = points.flatMap(point => this.#names.map(name => point[name] ?? 0));
    const most = Math.max(0, ...values);
    const place = (at, value) => {
      const x = right - (right - LEFT) * (now - at) / span;
      const y = BOTTOM - (BOTTOM - TOP) * value / (most || 1);
      return `${x.toFixed(1)},${y.toFixed(1)}`;
    };
    this.#names.forEach((name, index) => setAttributes(this.#lines[index], {d: lineOf(points, name, place)}));
    setAttributes(this.#axis, {d: `M${LEFT},${TOP} V${BOTTOM} H${right}`});
    setAttributes(this.#now, {x: right});
    setText(this.#most, most > 0 ? number(most) : "");
    setText(this.#since, `${age(span)} ago`);
  }
}

function lineOf(points, name, place) {
  return points.map((point, index) => {
    if (!(name in point)) return "";
    const before = points[index - 1];
    const joined = before && name in before && point.at - before.at <= GAP_MILLIS;
    // A line of no length shows a lone point as a dot.
    return joined ? `L${place(point.at, point[name])}` : `M${place(point.at, point[name])}h0`;
  }).join("");
}
