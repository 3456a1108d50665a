// Drawing with a mouse, pen or finger, and having it read.

import { showAnswer, showPending } from "./answer.js";
import { element } from "./dom.js";
import { predict } from "./server.js";

const ink = element("ink"), pen = ink.getContext("2d");
const boxes = element("boxes").getContext("2d");

const history = [[]]; // Each drawing so far, as a list of strokes. Clearing can be undone too.
let stroke = null; // { pointerId, points } of the one pointer that is drawing.
let newestRequest = 0; // Answers to older requests are dropped.

export async function readDrawing() {
  const request = forgetAnswer();
  if (!history.at(-1).length) return showAnswer({});
  showPending();
  let result;
  try {
    const picture = await new Promise((resolve) => ink.toBlob(resolve));
    for await (result of predict(picture, { model: element("model").value }));
  } catch ({ message }) {
    result = { status: "error", message };
  }
  if (request !== newestRequest) return;
  showAnswer(result);
  Object.assign(boxes, { strokeStyle: "#3b76b7", lineWidth: 2 });
  for (const { box: [x, y, width, height] } of result.items ?? []) boxes.strokeRect(x - 3, y - 3, width + 6, height + 6);
}

export function forgetAnswer() {
  boxes.clearRect(0, 0, ink.width, ink.height);
  return ++newestRequest;
}

export function clearDrawing() {
  if (history.at(-1).length) history.push([]);
  changed();
}

export function undo() {
  if (history.length > 1) history.pop();
  changed();
}

function changed() {
  stroke = null;
  element("undo").disabled = history.length === 1;
  pen.fillStyle = "white";
  pen.fillRect(0, 0, ink.width, ink.height);
  history.at(-1).forEach(trace);
  readDrawing();
}

function trace(points) {
  Object.assign(pen, { lineWidth: 12, lineCap: "round", lineJoin: "round", strokeStyle: "#111" });
  pen.beginPath();
  pen.moveTo(points[0][0] - 0.01, points[0][1]); // A line of no length would leave no dot.
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

function extend(event) {
  const scale = ink.width / ink.clientWidth;
  stroke.points.push([event.offsetX * scale, event.offsetY * scale]);
  trace(stroke.points.slice(-2));
}

ink.onpointerdown = (event) => {
  if (stroke || !event.isPrimary || event.button !== 0) return;
  stroke = { pointerId: event.pointerId, points: [] };
  ink.setPointerCapture(event.pointerId);
  forgetAnswer();
  showPending();
  extend(event);
};
ink.onpointermove = (event) => {
  if (event.pointerId === stroke?.pointerId) extend(event);
};
ink.onpointerup = ink.onpointercancel = (event) => {
  if (event.pointerId !== stroke?.pointerId) return;
  history.push([...history.at(-1), stroke.points]);
  changed();
};
// Else a quick stroke counts as a fling, and the next tap only stops it.
ink.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });

changed();
