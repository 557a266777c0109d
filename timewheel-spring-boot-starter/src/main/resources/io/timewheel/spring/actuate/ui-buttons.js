// A row's buttons. However it is pressed, a button sends one action and is busy until the reply.

import {html, setAttributes, setText} from "./ui-dom.js";

/**
 * The cell with the buttons of the row for `name`. Its `update(offers)` takes one offer for each button,
 * always in the same order, and `act(offer)` is called when one is pressed. An offer has:
 *
 * - `label`, the button's text;
 * - `request`, the body for the control endpoint;
 * - `done(reply)`, the words for a success;
 * - `absent`, true if the action does not apply now. The button's place is kept, so the others stay put.
 */
export function buttonCell(name, act) {
  const element = html("td", {class: "actions"});
  const buttons = [];
  return {
    element,
    update(offers) {
      offers.forEach((offer, index) => {
        const button = buttons[index] ??= element.appendChild(newButton());
        setText(button, offer.label);
        setAttributes(button, {"aria-label": `${offer.label}: ${name}`, class: offer.absent ? "absent" : ""});
        button.onclick = event => press(button, event, () => act(offer));
      });
    },
  };
}

function newButton() {
  const button = html("button");
  button.onkeydown = event => {
    if (event.key === "Enter" && event.repeat) event.preventDefault();
  };
  return button;
}

/** A busy button is not `disabled`, because it would then lose the focus. */
async function press(button, event, action) {
  // A quick reply can come between the two clicks of a double click.
  if (event.detail > 1 || button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", true);
  try {
    await action();
  } finally {
    button.removeAttribute("aria-disabled");
  }
}
