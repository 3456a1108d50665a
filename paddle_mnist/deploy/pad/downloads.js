// Taking the results away: by the clipboard, as a spreadsheet, or as crops to train on.

import { cellsOf, cropOf, isChecked, isDoubt, textOf } from "./cells.js";
import { page, pages } from "./checking.js";
import { briefNotice, element, make, notice } from "./dom.js";
import { inBothLanguages, post } from "./server.js";
import { loadPicture } from "./store.js";

const SHEET_CROP = 56, TRAINING_CROP = 96; // heights, in pixels
const FORMULA = /^(?!-\d+([.,]\d+)?%?$)[-=+@"]./;

// The tables of the page on show or, without any, its fields. A doubt goes along as a `?`.
function copy() {
  const asText = (cell) => (FORMULA.test(textOf(cell)) ? "'" : "") + textOf(cell) + (isDoubt(cell) && cell.text !== "?" ? "?" : "");
  const tables = page.grids.filter((grid) => grid.is_table);
  const text = (tables.length ? tables : page.grids)
    .map(({ rows }) => rows.map((row) => row.map(asText).join("\t")).join("\n")).join("\n\n");
  // navigator.clipboard is missing where a class reaches the pad by plain HTTP.
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }, { once: true });
  if (!document.execCommand("copy")) navigator.clipboard.writeText(text);
  briefNotice("已复制本页，未核对的值带 ? · Copied this page; unchecked doubts end in ?");
}

async function sheet(withPictures) {
  const checked = [];
  for (const each of pages) {
    const picture = withPictures && (await loadPicture(each));
    const asSent = (cell) => ({
      text: textOf(cell),
      confidence: isChecked(cell) ? 1 : cell.confidence,
      picture: picture && textOf(cell).includes("?") ? encoded(cell, each, picture, SHEET_CROP) : null,
    });
    const grids = each.grids.map(({ is_table, rows }) => ({ is_table, rows: rows.map((row) => row.map(asSent)) }));
    checked.push({ path: each.path, page: each.number, message: each.answer.message, grids });
  }
  return checked;
}

async function crops() {
  const cells = [];
  for (const each of pages) {
    const checked = cellsOf(each).filter((cell) => cell.checked);
    const picture = checked.length && (await loadPicture(each));
    if (picture) cells.push(...checked.map((cell) => ({ text: cell.checked, picture: encoded(cell, each, picture, TRAINING_CROP) })));
  }
  if (!cells.length) briefNotice("请先修改或确认一些单元格。 · Correct or confirm some cells first.");
  return cells;
}

const encoded = (...crop) => cropOf(...crop).toDataURL("image/jpeg", 0.9).split(",")[1];

async function download(name, gathering) {
  const content = await gathering;
  if (!content.length) return;
  try {
    const href = URL.createObjectURL(await (await post(name, new Blob([JSON.stringify(content)]))).blob());
    make("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch ({ message }) {
    notice(inBothLanguages(message), "error");
  }
}

element("copy").onclick = copy;
element("xlsx").onclick = () => download("sheet.xlsx", sheet(true));
element("csv").onclick = () => download("sheet.csv", sheet(false));
element("crops").onclick = () => download("crops.zip", crops());
