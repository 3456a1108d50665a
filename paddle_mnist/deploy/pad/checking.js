// The pile of pages: which one is on show, which cell is in hand, and what is left to check.

import { showAnswer } from "./answer.js";
import { cellsOf, cropOf, isChecked, isDoubt } from "./cells.js";
import { element } from "./dom.js";
import { focusCell, refreshCell, showGrids } from "./grid.js";
import { loadPages, loadPicture, removePage, savePage, savePicture } from "./store.js";
import { pointAt, showPicture } from "./viewer.js";

const LENS_HEIGHT = 224; // pixels

export const pages = await loadPages();
export let page = null;
let picture = null, inHand = null, newestId = pages.at(-1)?.id ?? 0;

export const isCorrected = (page) => cellsOf(page).some(isChecked);

// Keep a result of the server's, at the end of the pile or in place of another page.
export function addPage({ sheet = { grids: [] }, items, fields, tables, ...answer }, replaced) {
  const { picture, ...layout } = sheet;
  // Of a table, the grid says all; the network's view of a few cells would only fill the store.
  const hasTables = layout.grids.some((grid) => grid.is_table);
  const { path, page: number, pages: count } = answer;
  const id = replaced?.id ?? (newestId = Math.max(newestId + 1, Date.now()));
  const added = { id, path, number, count, ...layout, answer: hasTables ? {} : answer };
  pages.splice(replaced ? pages.indexOf(replaced) : pages.length, replaced ? 1 : 0, added);
  savePage(added);
  if (picture) savePicture(added, picture);
  showProgress();
  return added;
}

// The promise is kept once the browser has forgotten them, too.
export function removePages(gone) {
  const place = pages.indexOf(page);
  const removals = [...gone].map((each) => removePage(...pages.splice(pages.indexOf(each), 1)));
  page = null;
  if (pages.length) showPage(pages[Math.min(place, pages.length - 1)]);
  return Promise.all(removals);
}

export async function showPage(wanted, cell = cellsOf(wanted).find(isDoubt)) {
  page = wanted;
  const loaded = await loadPicture(wanted);
  if (page !== wanted) return;
  [picture, inHand] = [loaded, null];
  sessionStorage.setItem("page", page.id);
  showAnswer(page.answer);
  showPicture(page, picture, focusCell);
  showGrids(page, picture, { focus: take, edit, key });
  element("crop").width = 0;
  showProgress();
  // On a phone, a keyboard that opens unasked would hide the page.
  if (cell) (matchMedia("(pointer: fine)").matches ? focusCell : take)(cell);
}

function showProgress() {
  const doubts = pages.map((each) => cellsOf(each).filter(isDoubt).length);
  const left = doubts.reduce((sum, count) => sum + count, 0);
  element("pages").replaceChildren(...pages.map((each, index) => {
    const name = each.count > 1 ? `${each.path} (${each.number}/${each.count})` : each.path;
    return new Option(`${index + 1}. ${name}${doubts[index] ? `  ⚠ ${doubts[index]}` : ""}`, index, false, each === page);
  }));
  element("previous").disabled = page === pages[0];
  element("next").disabled = page === pages.at(-1);
  element("confirm").disabled = !inHand && !left;
  element("left").textContent = left ? `待核对 ${left} · ${left} to check` : "无待核对 · none to check";
}

function take(cell) {
  inHand = cell;
  pointAt(cell);
  if (picture) cropOf(cell, page, picture, LENS_HEIGHT, element("crop"));
  element("confirm").disabled = false;
}

// Without a text, the cell is again as it was read.
function edit(cell, text) {
  cell.checked = text;
  savePage(page);
  refreshCell(cell);
  pointAt(cell);
  showProgress();
}

// Go to the nearest doubtful cell in one direction, on whichever page. False if there is none.
function goToDoubt(step, from = inHand) {
  const all = pages.flatMap((each) => cellsOf(each).map((cell) => ({ each, cell })));
  if (step < 0) all.reverse();
  const found = all.slice(all.findIndex(({ cell }) => cell === from) + 1).find(({ cell }) => isDoubt(cell));
  if (found?.each === page) focusCell(found.cell);
  else if (found) showPage(found.each, found.cell);
  return Boolean(found);
}

function confirmAndGoOn() {
  if (inHand) edit(inHand, inHand.checked ?? inHand.text);
  return goToDoubt(1) || goToDoubt(1, null);
}

function key(cell, event) {
  if (event.key === "Enter") confirmAndGoOn();
  if (event.key === "Escape") edit(cell, undefined);
  if (event.key !== "Tab") return;
  event.preventDefault();
  if (!goToDoubt(event.shiftKey ? -1 : 1)) element(event.shiftKey ? "confirm" : "copy").focus();
}

element("confirm").onclick = confirmAndGoOn;
element("pages").onchange = (event) => showPage(pages[event.target.value]);
element("previous").onclick = () => showPage(pages[pages.indexOf(page) - 1]);
element("next").onclick = () => showPage(pages[pages.indexOf(page) + 1]);
