// The row below a durable job that opens to its recent runs.

import {html, setAttributes, setText, svg} from "./ui-dom.js";
import {duration, localTime} from "./ui-format.js";
import {KeyedList, textRow} from "./ui-list.js";
import {OUTCOMES, simpleName} from "./ui-problems.js";

const HEADINGS = ["Started", "Outcome", "Took", "Instance"];

const LEFT = 52;
const TOP = 6;
const BOTTOM = 60;
const BAR_STEP = 12;

/** A view for a {@link KeyedList}. */
export function runsRow(name) {
  const none = html("p");
  const plot = durationPlot(name);
  const body = html("tbody");
  const list = new KeyedList(body, keyOf, run => textRow(run, textsOf));
  const box = html("div", {class: "run-list", role: "region", tabindex: 0, "aria-label": `Recent runs of ${name}`},
      html("table", {}, html("thead", {}, html("tr", {}, ...HEADINGS.map(text => html("th", {scope: "col"}, text)))), body));
  const figures = html("div", {class: "run-figures"}, plot.element, box);
  const cell = html("td", {}, none, figures);
  const element = html("tr", {class: "runs"}, cell);
  let shownKeys;

  function update({job, stale, isOpen}) {
    const runs = job.recentRuns ?? [];
    element.hidden = !isOpen;
    element.classList.toggle("stale", stale);
    cell.colSpan = document.body.classList.contains("controlled") ? 7 : 6;
    setText(none, job.recentRuns ? "The history has no run of this job." : "Its runs have not been read yet.");
    none.hidden = runs.length > 0;
    figures.hidden = runs.length === 0;
    // Nothing here can be clicked, so a new run goes first even under the pointer.
    const keys = runs.map(keyOf).join();
    if (keys !== shownKeys) list.clear();
    shownKeys = keys;
    list.show(runs);
    plot.show(runs);
  }

  return {element, update, showGone() {}};
}

function keyOf(run, index) {
  return `${index} ${run.started} ${run.attempt}`;
}

function textsOf(run) {
  const details = [run.attempt > 1 && `attempt ${run.attempt}`, simpleName(run.error)];
  return [
    localTime(run.started),
    [OUTCOMES[run.outcome], ...details].filter(Boolean).join(", "),
    duration(run.durationMillis),
    run.instance,
  ];
}

/** One bar for each run, with the latest on the right. A run that did not succeed has a hollow one. */
function durationPlot(name) {
  const right = LEFT + 20 * BAR_STEP;
  const label = (x, y, text, anchor = "end") => svg("text", {x, y, "text-anchor": anchor}, text);
  const longest = label(LEFT - 6, TOP + 6, "");
  const group = svg("g");
  const element = svg("svg", {class: "plot", role: "img", viewBox: `0 0 ${right + 2} 80`},
      svg("path", {class: "axis", d: `M${LEFT},${TOP} V${BOTTOM} H${right}`}), group,
      longest, label(LEFT - 6, BOTTOM, "0"), label(LEFT, BOTTOM + 16, "Duration", "start"), label(right, BOTTOM + 16, "latest"));
  const bars = new KeyedList(group, (_, index) => index, () => {
    const bar = svg("rect", {width: BAR_STEP - 4});
    return {element: bar, update: attributes => setAttributes(bar, attributes)};
  });

  function show(runs) {
    const most = Math.max(0, ...runs.map(run => run.durationMillis));
    setText(longest, most > 0 ? duration(most) : "");
    setAttributes(element, {"aria-label": `Durations of the recent runs of ${name}, up to ${duration(most)}`});
    bars.show(runs.map((run, index) => {
      const height = Math.max(3, (BOTTOM - TOP) * run.durationMillis / (most || 1));
      const style = run.outcome === "SUCCEEDED" ? "bar" : "bar failed";
      return {x: right - (index + 1) * BAR_STEP + 3, y: BOTTOM - height, height, class: style};
    }));
  }

  return {element, show};
}
