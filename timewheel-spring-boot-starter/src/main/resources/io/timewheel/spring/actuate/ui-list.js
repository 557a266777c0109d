// Lists that change while they are in use. Each item keeps its element, so focus and selected text stay.

import {html, setName} from "./ui-dom.js";
import {isAimedAt} from "./ui-place.js";

/**
 * The children of one element, one for each item. While the pointer or the keyboard is in the list its
 * order is held and new items go last, so that a click cannot land on another row's button.
 */
export class KeyedList {
  #parent;
  #keyOf;
  #create;
  #views = new Map();

  /**
   * `create(item)` gives a view, which has an `element` and an `update(item)`. If it also has a
   * `showGone()`, it outlives its item for as long as removing it would move what the user aims at.
   */
  constructor(parent, keyOf, create) {
    this.#parent = parent;
    this.#keyOf = keyOf;
    this.#create = create;
  }

  show(items) {
    const views = new Map();
    items.forEach((item, index) => {
      const key = this.#keyOf(item, index);
      const view = this.#views.get(key) ?? this.#create(item);
      view.update(item);
      views.set(key, view);
    });
    const children = [...this.#parent.children];
    const held = children.slice(0, children.findLastIndex(isAimedAt) + 1);
    for (const [key, view] of this.#views) {
      if (views.has(key)) continue;
      if (view.showGone && held.includes(view.element)) {
        view.showGone();
        views.set(key, view);
      } else {
        view.element.remove();
      }
    }
    this.#views = views;
    this.#arrange([...views.values()].map(view => view.element));
  }

  /** For when the user has asked for other items, and expects the list to change. */
  clear() {
    this.#views.clear();
    this.#parent.replaceChildren();
  }

  #arrange(elements) {
    const parent = this.#parent;
    parent.append(...elements.filter(element => element.parentNode !== parent));
    if (isAimedAt(parent)) return;
    elements.forEach((element, index) => {
      while (parent.children[index] !== element) {
        if (isInUse(element)) parent.append(parent.children[index]);
        else parent.children[index].before(element);
      }
    });
  }
}

/** A view for a {@link KeyedList}: a table row of the texts that `textsOf(item)` gives. */
export function textRow(item, textsOf) {
  const cells = textsOf(item).map(() => html("td"));
  return {
    element: html("tr", {}, ...cells),
    update: current => textsOf(current).forEach((text, index) => setName(cells[index], text)),
  };
}

/** Moving such an element would drop its focus or its selection, so the others move instead. */
function isInUse(element) {
  return element.contains(document.activeElement) || element.contains(getSelection().anchorNode);
}
