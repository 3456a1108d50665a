// The page, large: drag to move it; the wheel, a pinch or the buttons zoom; a click picks a cell.

import { cellsOf, stateOf } from "./cells.js";
import { element } from "./dom.js";

const CLICK_SLACK = 6; // pixels that a click may move
const MOST_ZOOM = 20;

const svg = element("viewer"), turned = svg.firstElementChild, image = turned.firstElementChild;
const pointers = new Map();
let outlines = new Map(), whole = { x: 0, y: 0, width: 1, height: 1 }, view = whole;
let travelled = 0, pressed = null, onPick = null;

export function showPicture(page, picture, pick) {
  const [width, height] = page.size ?? [1, 1];
  const [wide, high] = page.turned % 180 ? [height, width] : [width, height];
  setAttributes(image, { href: picture?.src ?? "", width, height, preserveAspectRatio: "none" });
  turned.setAttribute("transform", `rotate(${-page.turned || 0} ${width / 2} ${height / 2})`);
  outlines = new Map(cellsOf(page).map((cell) => {
    const outline = document.createElementNS(svg.namespaceURI, "polygon");
    setAttributes(outline, { points: cell.corners.join(" "), class: stateOf(cell) });
    return [cell, Object.assign(outline, { cell })];
  }));
  element("outlines").replaceChildren(...outlines.values());
  onPick = pick;
  look(whole = { x: (width - wide) / 2, y: (height - high) / 2, width: wide, height: high });
}

// Outline the cell in hand, and bring it into view.
export function pointAt(cell) {
  svg.querySelector(".current")?.classList.remove("current");
  const outline = outlines.get(cell);
  outline.setAttribute("class", `${stateOf(cell)} current`);
  const box = outline.getBoundingClientRect(), frame = svg.getBoundingClientRect();
  if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom) {
    const [from, to] = [middleOf(box), middleOf(frame)];
    move(to.x - from.x, to.y - from.y);
  }
}

const middleOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
}

// The middle of the view stays on the page, so that the page cannot get lost.
function look({ x, y, width, height }) {
  const within = (start, length, low, size) => Math.min(Math.max(start, low - length / 2), low + size - length / 2);
  view = { x: within(x, width, whole.x, whole.width), y: within(y, height, whole.y, whole.height), width, height };
  svg.setAttribute("viewBox", Object.values(view).join(" "));
}

function move(right, down) {
  const scale = svg.getScreenCTM().a;
  look({ ...view, x: view.x - right / scale, y: view.y - down / scale });
}

function zoom(factor, around = middleOf(svg.getBoundingClientRect())) {
  const { x, y } = new DOMPoint(around.x, around.y).matrixTransform(svg.getScreenCTM().inverse());
  const width = Math.min(Math.max(view.width / factor, whole.width / MOST_ZOOM), whole.width);
  const share = width / view.width;
  look({ x: x + (view.x - x) * share, y: y + (view.y - y) * share, width, height: view.height * share });
}

svg.onpointerdown = (event) => {
  if (event.button !== 0) return;
  travelled = pointers.size ? Infinity : 0;
  pressed = event.target.cell;
  pointers.set(event.pointerId, event);
  svg.setPointerCapture(event.pointerId);
};
svg.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((pointer) => pointer !== event);
  const distance = (one, two) => Math.hypot(one.x - two.x, one.y - two.y) || 1;
  travelled += distance(event, before);
  move((event.x - before.x) / pointers.size, (event.y - before.y) / pointers.size);
  if (other) zoom(distance(event, other) / distance(before, other), { x: (event.x + other.x) / 2, y: (event.y + other.y) / 2 });
};
svg.onpointerup = svg.onpointercancel = (event) => pointers.delete(event.pointerId);
svg.onclick = () => {
  if (pressed && travelled < CLICK_SLACK) onPick(pressed);
};
svg.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event);
}, { passive: false });
element("zoom-in").onclick = () => zoom(1.5);
element("zoom-out").onclick = () => zoom(1 / 1.5);
element("zoom-fit").onclick = () => look(whole);
