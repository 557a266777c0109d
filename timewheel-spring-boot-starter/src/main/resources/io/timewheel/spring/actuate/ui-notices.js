// Says when figures are not current, why, and how old they are.

import {byId, setText} from "./ui-dom.js";
import {age} from "./ui-format.js";

/** The notice about one source of figures, which stays at the top of the window. */
export class Notice {
  #source;
  #figures;
  #noun;

  /** When the figures were read, by `Date.now()`. Null if they never were. */
  readAt = null;

  constructor(source, figures, noun) {
    this.#source = source;
    this.#figures = figures;
    this.#noun = noun;
  }

  /** The figures cannot be brought up to date, so they are dimmed. */
  showFailure(reason) {
    this.#show(reason, "shown failed");
  }

  /** The figures are old because the user wants them so. */
  showHeld(reason) {
    this.#show(reason, "shown");
  }

  hide() {
    this.#show("", "");
  }

  #show(reason, classes) {
    const notice = byId(`${this.#source}-notice`);
    notice.className = classes;
    this.#figures.classList.toggle("stale", notice.classList.contains("failed"));
    setText(byId(`${this.#source}-reason`), reason);
    setText(byId(`${this.#source}-age`),
        reason && this.readAt !== null ? `The ${this.#noun} are ${age(Date.now() - this.readAt)} old.` : "");
  }
}
