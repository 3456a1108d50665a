// The pad has two modes, drawing and checking. This file opens files and switches between them.

import { addPage, isCorrected, page, pages, removePages, showPage } from "./checking.js";
import { element, notice } from "./dom.js";
import "./downloads.js";
import { clearDrawing, forgetAnswer, readDrawing, undo } from "./drawing.js";
import { inBothLanguages, modelNames, predict } from "./server.js";

const MODELS_EVERY = 3000; // ms; a run may finish, or be deleted, at any time

const files = new WeakMap(); // The file that a page came from, to read it with another model.
let queue = Promise.resolve(); // Files are read one after the other.
let clearings = 0; // Clearing the pile also stops what is still being read.

const isDrawing = () => document.body.dataset.mode === "draw";

function toDrawing() {
  document.body.dataset.mode = "draw";
  sessionStorage.removeItem("page");
  element("to-check").hidden = !pages.length;
  readDrawing();
}

function toChecking(wanted) {
  document.body.dataset.mode = "check";
  forgetAnswer();
  showPage(wanted);
}

// Read files into the pile, and show the first page. With `again`, pages replace their old selves.
function openFiles(chosen, again = false) {
  const started = clearings;
  let isFirst = !again;
  element("notices").querySelectorAll(".error").forEach((line) => line.remove());
  for (const [index, file] of [...chosen].entries()) {
    const title = `识别中… · reading… ${file.name}${chosen.length > 1 ? ` (${index + 1}/${chosen.length})` : ""}`;
    queue = queue.then(async () => {
      if (started !== clearings) return;
      const progress = notice(title);
      try {
        for await (const result of predict(file, { model: element("model").value, sheet: 1 })) {
          if (started !== clearings) break;
          if (result.pages > 1) progress.textContent = `${title}  ${result.page}/${result.pages}`;
          const old = again ? pages.find((each) => files.get(each) === file && each.number === result.page) : null;
          if (again && (!old || isCorrected(old))) continue;
          const added = addPage({ ...result, path: file.name }, old);
          files.set(added, file);
          if (isFirst || (old && old === page && !isDrawing())) toChecking(added);
          isFirst = false;
        }
      } catch ({ message }) {
        notice(`${file.name}: ${inBothLanguages(message)}`, "error");
      }
      progress.remove();
    });
  }
}

function remove(gone) {
  if (gone.some(isCorrected) && !confirm("你的修改也会被删除，继续吗？\nYour corrections will be deleted too. Go on?")) return false;
  removePages(gone).then(() => pages.length || toDrawing()); // Any sooner, a reload could bring them back.
  return true;
}

function changeModel() {
  if (isDrawing()) readDrawing();
  else if (files.has(page)) openFiles([files.get(page)], true);
}

async function listModels() {
  const select = element("model"), chosen = select.value;
  const names = await modelNames().catch(() => null);
  if (!Array.isArray(names) || names.join("\n") === [...select.options].map(({ value }) => value).join("\n")) return;
  const option = (name) => new Option(name === "reader" ? "内置 · bundled reader" : name, name, false, name === chosen);
  select.replaceChildren(...names.map(option));
  if (chosen && chosen !== select.value) changeModel();
}

element("clear").onclick = () => {
  if (isDrawing()) clearDrawing();
  else if (remove(pages)) clearings++;
};
element("remove").onclick = () => remove([page]);
element("undo").onclick = undo;
element("to-draw").onclick = toDrawing;
element("to-check").onclick = () => toChecking(page ?? pages[0]);
element("model").onchange = changeModel;
element("open").onclick = () => element("file").click();
element("file").onchange = (event) => {
  openFiles(event.target.files);
  event.target.value = ""; // So that the same file can be chosen again.
};
document.onkeydown = (event) => {
  if (isDrawing() && (event.ctrlKey || event.metaKey) && event.key === "z") undo();
};
document.onpaste = (event) => openFiles(event.clipboardData.files);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  openFiles(event.dataTransfer.files);
};
window.onfocus = listModels;
setInterval(() => document.hidden || listModels(), MODELS_EVERY);

queue = listModels();
if (pages.length) toChecking(pages.find(({ id }) => id === Number(sessionStorage.getItem("page"))) ?? pages[0]);
