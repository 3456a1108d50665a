// A page's cells as inputs.

import { cropOf, stateOf, textOf } from "./cells.js";
import { element, make } from "./dom.js";

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const WORD_HEIGHT = 56; // pixels of the picture that stands in for a `?`

let inputs = new Map();

// `on` has what to do upon `focus`, `edit` and `key`; each gets the cell.
export function showGrids(page, picture, on) {
  inputs = new Map();
  const inputFor = (cell, { rows }, y, x) => {
    const input = make("input", { size: 1, autocomplete: "off", spellcheck: false, ariaLabel: `${y + 1}, ${x + 1}` });
    if (cell.text === "?" && picture) input.word = `url(${cropOf(cell, page, picture, WORD_HEIGHT).toDataURL("image/jpeg")})`;
    input.onfocus = () => {
      input.select();
      on.focus(cell);
    };
    input.oninput = () => on.edit(cell, input.value.trim());
    input.onkeydown = (event) => {
      if (event.isComposing) return; // The keys belong to the Chinese input method.
      const [down, right] = STEPS[event.key] ?? [];
      const isTyping = right && input.selectionEnd - input.selectionStart < input.value.length;
      if (down === undefined || isTyping) return on.key(cell, event);
      event.preventDefault();
      focusCell(rows[y + down]?.[x + right]);
    };
    inputs.set(cell, input);
    refreshCell(cell);
    return input;
  };
  element("grids").replaceChildren(...page.grids.flatMap((grid, index) => [
    make("h2", {}, grid.is_table ? `表格 ${index + 1} · Table ${index + 1}` : "表格之外 · Fields"),
    make("table", {}, ...grid.rows.map((row, y) =>
      make("tr", {}, make("th", {}, y + 1), ...row.map((cell, x) => make("td", {}, inputFor(cell, grid, y, x)))))),
  ]));
}

export function refreshCell(cell) {
  const input = inputs.get(cell), text = textOf(cell);
  const isWord = text === "?" && input.word;
  if (input.value.trim() !== text) input.value = text;
  input.className = `${stateOf(cell)} ${isWord ? "word" : ""}`.trim();
  input.style.backgroundImage = isWord ? input.word : "";
  input.style.setProperty("--length", Math.max(2, text.replace(/[^ -~]/g, "..").length));
}

export function focusCell(cell) {
  inputs.get(cell)?.focus({ preventScroll: true });
  inputs.get(cell)?.scrollIntoView({ block: "nearest", inline: "nearest" });
}
