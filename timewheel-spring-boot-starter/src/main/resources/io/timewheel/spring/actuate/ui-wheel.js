// The picture of the wheel: a ring for each level. To the keyboard it is one list box.

import {byId, setAttributes, setText, svg} from "./ui-dom.js";
import {number} from "./ui-format.js";

const OUTER_RADIUS = 290;
const RING_WIDTH = 36;
const RING_GAP = 11;
const LEAST_BAR = 0.15;

export class Wheel {
  #element = byId("wheel");
  #onOpen;
  #levels = [];
  #rings = [];

  /** The slot that the arrow keys have reached, as `{depth, index}`. */
  #chosen = null;
  #chosenOutline = svg("path", {class: "outline chosen"});
  #chosenName = svg("text", {class: "chosen", y: -4, "text-anchor": "middle"});
  #chosenCount = svg("text", {class: "chosen", y: 18, "text-anchor": "middle"});
  #openOutline = svg("path", {class: "outline"});

  /** `onOpen({level, index})` is called when the user opens a slot. */
  constructor(onOpen) {
    this.#onOpen = onOpen;
    this.#element.onkeydown = event => this.#onKey(event);
    this.#element.onfocus = () => {
      if (!this.#chosen) this.#chooseLevel(Math.max(0, this.#levels.findIndex(level => level.slots.length > 0)));
    };
  }

  show(levels, opened) {
    this.#levels = levels;
    if (this.#rings.length === 0) this.#build();
    const most = Math.max(1, ...levels.flatMap(level => level.slots.map(slot => slot.pending)));
    levels.forEach((level, depth) => this.#rings[depth].show(level, most, opened));
    const openRing = this.#rings[levels.findIndex(level => level.name === opened?.level)];
    setAttributes(this.#openOutline, {d: openRing?.shapeOf(opened.index) ?? ""});
    if (this.#chosen) this.#choose(this.#chosen.depth, this.#chosen.index);
  }

  #build() {
    this.#rings = this.#levels.map((level, depth) => new Ring(level, depth, index => {
      this.#choose(depth, index);
      this.#openChosen();
    }));
    this.#element.append(
        ...this.#rings.map(ring => ring.element),
        svg("g", {"aria-hidden": true}, this.#openOutline, this.#chosenOutline, this.#chosenName, this.#chosenCount));
  }

  /** Any other key, and any key with a modifier, is left to the browser. */
  #onKey(event) {
    const action = {
      ArrowLeft: () => this.#step(-1),
      ArrowRight: () => this.#step(1),
      ArrowUp: () => this.#chooseLevel(Math.max(0, this.#chosen.depth - 1)),
      ArrowDown: () => this.#chooseLevel(Math.min(this.#levels.length - 1, this.#chosen.depth + 1)),
      Enter: () => this.#openChosen(),
    }[event.key];
    if (action && !(event.altKey || event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      action();
    }
  }

  /** Goes round to the next slot that holds timers or, if no other does, to the neighbour. */
  #step(direction) {
    const {depth, index} = this.#chosen;
    const {slots, slotCount} = this.#levels[depth];
    const distances = slots
        .map(slot => (direction * (slot.index - index) + slotCount) % slotCount)
        .filter(distance => distance > 0);
    const distance = distances.length > 0 ? Math.min(...distances) : 1;
    this.#choose(depth, (index + direction * distance + slotCount) % slotCount);
  }

  #chooseLevel(depth) {
    const {slots, cursor} = this.#levels[depth];
    if (depth !== this.#chosen?.depth) this.#choose(depth, slots[0]?.index ?? cursor);
  }

  #choose(depth, index) {
    const {name, slots} = this.#levels[depth];
    this.#chosen = {depth, index};
    setAttributes(this.#element, {"aria-activedescendant": `${name}-${index}`});
    setAttributes(this.#chosenOutline, {d: this.#rings[depth].shapeOf(index)});
    setText(this.#chosenName, `${name} ${index}`);
    setText(this.#chosenCount, number(slots.find(slot => slot.index === index)?.pending ?? 0));
  }

  #openChosen() {
    this.#onOpen({level: this.#levels[this.#chosen.depth].name, index: this.#chosen.index});
  }
}

/** One level: a sector for each slot, a bar in each that is occupied, and the cursor. */
class Ring {
  #inner;
  #slotCount;
  #slots;
  #bars = svg("g");
  #cursor;

  constructor({name, slotCount}, depth, onClick) {
    const outer = OUTER_RADIUS - depth * (RING_WIDTH + RING_GAP);
    this.#inner = outer - RING_WIDTH;
    this.#slotCount = slotCount;
    this.#slots = Array.from({length: slotCount}, (_, index) => {
      const slot = svg("path", {id: `${name}-${index}`, class: "slot", role: "option", d: this.shapeOf(index)},
          svg("title"));
      slot.onclick = () => onClick(index);
      return slot;
    });
    this.#cursor = svg("path", {class: "cursor", d: `M0 ${2 - outer} l-7 -12 h14Z`});
    const label = svg("text", {x: -8, y: -this.#inner - 10, "text-anchor": "end"}, name);
    this.element = svg("g", {role: "group", "aria-label": name},
        ...this.#slots, svg("g", {"aria-hidden": true}, this.#bars, this.#cursor, label));
  }

  /** A bar is in proportion to its count, with `most` filling the ring. */
  show(level, most, opened) {
    const counts = new Map(level.slots.map(slot => [slot.index, slot.pending]));
    this.#slots.forEach((slot, index) => {
      setText(slot.firstChild, `${level.name} ${index}: ${number(counts.get(index) ?? 0)} pending`);
      setAttributes(slot, {"aria-selected": opened?.level === level.name && opened.index === index});
    });
    this.#bars.replaceChildren(...level.slots.map(({index, pending}) =>
        svg("path", {class: "bar", d: this.shapeOf(index, LEAST_BAR + (1 - LEAST_BAR) * pending / most)})));
    setAttributes(this.#cursor, {transform: `rotate(${360 * (level.cursor + 0.5) / level.slotCount})`});
  }

  /** The path of a slot's sector, or of its inner share. */
  shapeOf(index, share = 1) {
    const inner = this.#inner;
    const outer = inner + RING_WIDTH * share;
    const at = (radius, edge) => {
      const angle = 2 * Math.PI * edge / this.#slotCount;
      return `${radius * Math.sin(angle)} ${-radius * Math.cos(angle)}`;
    };
    return `M${at(inner, index)} L${at(outer, index)} A${outer} ${outer} 0 0 1 ${at(outer, index + 1)}`
        + ` L${at(inner, index + 1)} A${inner} ${inner} 0 0 0 ${at(inner, index)}Z`;
  }
}
