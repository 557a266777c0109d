// The page's entry: it reads the endpoint every second, and hands each reply to the parts that draw it.

import {readReport, readSlot} from "./ui-api.js";
import {showAttention, showAttentionUnknown} from "./ui-attention.js";
import {byId, setText} from "./ui-dom.js";
import {DurableTable} from "./ui-durable.js";
import {TIME_ZONE, localTime} from "./ui-format.js";
import {JobTable} from "./ui-jobs.js";
import {KeyedList} from "./ui-list.js";
import {Notice} from "./ui-notices.js";
import {takeAction} from "./ui-outcome.js";
import {keepingPlace} from "./ui-place.js";
import {Plots} from "./ui-plots.js";
import {SlotPanel, withSample} from "./ui-slots.js";
import {showTotals} from "./ui-totals.js";
import {Wheel} from "./ui-wheel.js";

const REFRESH_MILLIS = 1000;
const PATIENCE_MILLIS = 3000;

const notice = new Notice("app", byId("figures"), "figures");
const jobTable = new JobTable(act, refresh);
const durableTable = new DurableTable(act);
const wheel = new Wheel(openSlot);
const slotPanel = new SlotPanel(openSlot);
const plots = new Plots();
const schedulerOptions = new KeyedList(byId("scheduler"), name => name,
    name => ({element: new Option(name, name), update() {}}));

/** What the user has chosen to see. */
const choice = {scheduler: "taskScheduler", slot: null, revealSlot: false};

/** The scheduler whose jobs are on the page, and the control endpoint's URL if it is on. */
let shown = {scheduler: null, control: null};

/** The reading in progress, which the reply to any earlier one must not overwrite. */
let reading = null;

/** Why the last reading failed, if it did. */
let failure = null;

/** Reads and draws everything, so that all of the page is of one moment even when it is not live. */
async function refresh() {
  const mine = reading = {startedAt: Date.now()};
  try {
    const moment = await read();
    if (reading !== mine) return;
    keepingPlace(() => draw(moment));
    if (choice.revealSlot) slotPanel.reveal();
    choice.revealSlot = false;
    failure = null;
  } catch (error) {
    if (reading !== mine) return;
    failure = error.message;
    plots.addGap();
  }
  reading = null;
  keepingPlace(showFreshness);
  plots.show();
}

async function read() {
  const jobText = byId("job-search").value.trim();
  const slot = choice.slot;
  // A search also narrows the counts, and the line at the top needs them all.
  const [reply, whole = reply] = await Promise.all(
      [readReport(jobText, [...jobTable.opened]), ...(jobText ? [readReport("")] : [])]);
  const names = Object.keys(reply.schedulers);
  if (names.length === 0 && !reply.durableStatus) throw new Error("The application has no TimeWheelScheduler.");
  const scheduler = names.includes(choice.scheduler) ? choice.scheduler : names[0];
  const sample = slot && await readSlot(scheduler, slot);
  return {reply, whole, scheduler, jobText, sample};
}

function draw({reply, whole, scheduler, jobText, sample}) {
  const report = sample ? withSample(reply.schedulers[scheduler], sample) : reply.schedulers[scheduler];
  if (scheduler !== shown.scheduler) plots.clear();
  // Another site could frame the page, and lead the user to click a button unseen.
  shown = {scheduler, control: window.top === window ? reply.control : null};
  notice.readAt = Date.now();
  document.body.classList.toggle("controlled", Boolean(shown.control));
  byId("figures").hidden = false;
  setText(byId("as-of"), `As of ${localTime((report ?? reply.durable)?.time ?? new Date().toISOString())}. Times are in ${TIME_ZONE}.`);
  showSchedulers(Object.keys(reply.schedulers));
  showAttention(whole);
  jobTable.show(reply, scheduler, jobText);
  durableTable.show(reply.durable, reply.durableStatus, jobText);
  // An application can have durable timers beside a scheduler of another make.
  byId("wheel-section").hidden = !report;
  if (!report) return;
  showTotals(report);
  wheel.show(report.levels, sample);
  slotPanel.show(report, sample);
  plots.add(report);
}

function showSchedulers(names) {
  schedulerOptions.show(names);
  if (byId("scheduler").value !== shown.scheduler) byId("scheduler").value = shown.scheduler;
  byId("scheduler-choice").hidden = names.length <= 1;
}

function showFreshness() {
  const unanswered = reading && Date.now() - reading.startedAt > PATIENCE_MILLIS;
  if (failure) notice.showFailure(failure);
  else if (unanswered) notice.showFailure("The application does not answer.");
  else if (!byId("live").checked) notice.showHeld("Live is off.");
  else notice.hide();
  if (failure || unanswered) showAttentionUnknown();
  durableTable.showFreshness();
}

function openSlot(slot) {
  choice.slot = slot;
  choice.revealSlot = true;
  refresh();
}

/** Ends when the page shows the effect, so that the button is busy until then. */
async function act(offer) {
  await takeAction(shown.control, offer);
  await refresh();
}

function tick() {
  if (document.hidden) return;
  if (byId("live").checked && !reading) refresh();
  keepingPlace(showFreshness);
}

byId("scheduler").onchange = event => {
  choice.scheduler = event.target.value;
  choice.slot = null;
  refresh();
};
byId("job-search").oninput = refresh;
byId("live").onchange = tick;
document.onvisibilitychange = tick;
window.onresize = () => plots.show();
setInterval(tick, REFRESH_MILLIS);
refresh();
