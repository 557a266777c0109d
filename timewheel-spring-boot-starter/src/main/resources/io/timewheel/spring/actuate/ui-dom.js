// Builds and updates elements. Whatever the server sends enters the page as text or as the value of
// an attribute, never as markup. Updates touch only what has changed, so focus and selected text stay.

export const byId = id => document.getElementById(id);

export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

/** The children of one element, one for each item of a list that changes. */
export class KeyedList {
  #parent;
  #keyOf;
  #create;
  #views = new Map();

  /** `create(item)` gives a view, which has an `element` and an `update(item)`. */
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
    for (const [key, view] of this.#views) {
      if (!views.has(key)) view.element.remove();
    }
    this.#views = views;
    this.#arrange([...views.values()].map(view => view.element));
  }

  #arrange(elements) {
    const parent = this.#parent;
    parent.append(...elements.filter(element => element.parentNode !== parent));
    // Under a mouse the order is kept, so that a click does not land on another row's button.
    if (matchMedia("(hover: hover)").matches && parent.matches(":hover")) return;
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
    update: current => textsOf(current).forEach((text, index) => setText(cells[index], text)),
  };
}

/** Moving such an element would drop its focus or its selection, so the others move instead. */
function isInUse(element) {
  return element.contains(document.activeElement) || element.contains(getSelection().anchorNode);
}

function fill(element, attributes, children) {
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}
