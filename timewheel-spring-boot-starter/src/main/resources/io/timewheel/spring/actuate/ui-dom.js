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

/** As {@link setText}, for a text with long names. A line can break after a separator or before a capital. */
export function setName(element, text) {
  if (element.textContent === text) return;
  const words = text.split(/(?<=[._$/:])(?=\p{L})|(?<=\p{Ll})(?=\p{Lu})/u);
  element.replaceChildren(...words.flatMap(word => [html("wbr"), word]).slice(1));
}

export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
}

function fill(element, attributes, children) {
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}
