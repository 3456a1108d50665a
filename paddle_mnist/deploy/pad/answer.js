// The text that was read, how sure it is, and what the network saw.

import { element, make } from "./dom.js";
import { inBothLanguages } from "./server.js";

const STATUSES = { ok: "可信 · sure", unsure: "不确定 · unsure", blank: "空白 · blank", error: "出错 · error" };
const CLASSES_SHOWN = 5;

const percent = (share) => `${(100 * share).toFixed(1)}%`;

export function showAnswer({ status, text = "", confidence, message, path, seen = [], probabilities = [], class_names }) {
  const words = text.split(/(\s)/);
  element("answer").className = "";
  element("text").replaceChildren(...words.map((word) => (word.trim() ? make("span", {}, word) : word)));
  element("text").style.setProperty("--longest", Math.max(1, ...words.map((word) => word.length)));
  element("name").textContent = path ?? "";
  element("status").className = status ?? "";
  const more = message ? inBothLanguages(message) : text && percent(confidence);
  element("status").textContent = status ? `${STATUSES[status]}  ${more}` : "";
  element("details").hidden = !seen.length;
  element("seen").replaceChildren(...seen.map((src) => make("img", { src, alt: "" })));
  element("probabilities").replaceChildren(...probabilities.map((row) => bars(row, class_names)));
}

// The answer on show is no longer that of the drawing.
export function showPending() {
  element("answer").className = element("status").className = "pending";
  element("status").textContent = "识别中… · reading…";
}

function bars(row, names) {
  const likeliest = [...row.entries()].sort((a, b) => b[1] - a[1]).slice(0, CLASSES_SHOWN);
  return make("div", { className: "item" }, ...likeliest.flatMap(([label, value]) => [
    make("b", { textContent: names[label] }),
    make("progress", { value }),
    make("span", { textContent: percent(value) }),
  ]));
}
