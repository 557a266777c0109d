// Keeps the user's place while the page changes: what is under the pointer, and the focus.

const TOUCH_MILLIS = 5000;

/** The element under the mouse, or the one that a finger has touched lately. */
let pointed = null;
let touchTimer;

/** Pixels added above the page, to hold a row in place where the window cannot scroll up further. */
let slack = 0;

document.addEventListener("pointerover", event => {
  pointed = event.target;
  clearTimeout(touchTimer);
  if (event.pointerType === "touch") touchTimer = setTimeout(() => pointed = null, TOUCH_MILLIS);
});

document.documentElement.addEventListener("pointerleave", event => {
  if (event.pointerType !== "touch") pointed = null;
});

/** The focus counts only if the keyboard is in use. After a click it stays behind, unnoticed. */
export function isAimedAt(element) {
  return element.contains(pointed) || element.contains(document.querySelector(":focus-visible"));
}

/** Makes a change. The row under the pointer does not move, and the focus is not lost. */
export function keepingPlace(change) {
  const cell = pointed?.closest(".cards > tbody > tr > *");
  const top = cell?.getBoundingClientRect().top;
  const focusPath = [];
  for (let element = document.activeElement; element; element = element.parentElement) focusPath.push(element);
  change();
  if (cell && isShown(cell)) holdAt(cell, top);
  else setSlack(0);
  keepFocus(focusPath);
}

function holdAt(cell, top) {
  const drift = () => cell.getBoundingClientRect().top - top;
  if (Math.abs(drift()) < 1) return;
  setSlack(0);
  scrollBy(0, drift());
  if (drift() <= -1) setSlack(-drift());
}

function setSlack(pixels) {
  if (pixels !== slack) document.body.style.marginTop = `${pixels}px`;
  slack = pixels;
}

/** The focus goes to the lost element's row or box. On the next button, Enter would take another action. */
function keepFocus(path) {
  const nearest = path.find(isShown);
  if (!nearest || nearest === document.activeElement || nearest === document.body) return;
  const holder = nearest.closest("tr") ?? nearest;
  if (holder.tabIndex < 0) holder.tabIndex = -1;
  holder.focus({preventScroll: true});
}

function isShown(element) {
  return element.getClientRects().length > 0 && getComputedStyle(element).visibility === "visible";
}
