// Takes an action, and says what became of it: done, not done, or unknown.

import {UnknownOutcome, sendAction} from "./ui-api.js";
import {byId} from "./ui-dom.js";

const SUCCESS_MILLIS = 8000;

let successTimer;

/** Takes the offer of a button, as ui-buttons.js describes it. */
export async function takeAction(controlUrl, {request, done}) {
  const what = `${request.action} ${request.job ?? request.timers}`;
  const origin = document.activeElement;
  byId("close-outcome").onclick = () => {
    show("", "");
    origin.focus({preventScroll: true});
  };
  show("", "");
  try {
    show(done(await sendAction(controlUrl, request)), "done");
  } catch (error) {
    if (error instanceof UnknownOutcome) {
      show(`The outcome of the request to ${what} is unknown. ${error.message} Check its row before you try again.`,
          "unknown");
    } else {
      show(`Could not ${what}. ${error.message}`, "failed");
    }
  }
}

/** Bad news stays until it is closed, or until the next action. */
function show(text, style) {
  byId("outcome-box").className = style;
  byId("outcome").textContent = text;
  byId("close-outcome").hidden = !text || style === "done";
  clearTimeout(successTimer);
  if (style === "done") successTimer = setTimeout(() => show("", ""), SUCCESS_MILLIS);
}
