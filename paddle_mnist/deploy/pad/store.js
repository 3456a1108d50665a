// The pages and their corrections, kept in this browser so that they survive a reload.

import { notice } from "./dom.js";

const done = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

// On AI Studio many projects share one site, each under a path of its own.
const database = (async () => {
  const opening = indexedDB.open(`paddle-mnist ${new URL(".", location).pathname}`);
  opening.onupgradeneeded = () => ["pages", "pictures"].forEach((name) => opening.result.createObjectStore(name));
  return done(opening);
})();

const unsaved = new Map(); // Pictures that the browser has not taken, or not yet.
let hasWarned = false;

async function use(name, mode, action) {
  try {
    const transaction = (await database).transaction(name, mode);
    const request = action(transaction.objectStore(name));
    await new Promise((resolve, reject) => Object.assign(transaction, { oncomplete: resolve, onabort: reject }));
    return request.result;
  } catch {
    if (!hasWarned) notice("浏览器无法保存：刷新前请先下载。\nThis browser cannot save your work: download it before you reload.", "error");
    hasWarned = true;
  }
}

export const loadPages = async () => (await use("pages", "readonly", (store) => store.getAll())) ?? [];
export const savePage = (page) => use("pages", "readwrite", (store) => store.put(page, page.id));

export async function savePicture({ id }, address) {
  unsaved.set(id, address);
  if (await use("pictures", "readwrite", (store) => store.put(address, id))) unsaved.delete(id);
}

// An Image, or null for a page that could not be opened.
export async function loadPicture({ id }) {
  const src = unsaved.get(id) ?? (await use("pictures", "readonly", (store) => store.get(id)));
  return src ? new Promise((resolve) => {
    const image = Object.assign(new Image(), { src, onload: () => resolve(image), onerror: () => resolve(null) });
  }) : null;
}

export function removePage({ id }) {
  unsaved.delete(id);
  return Promise.all(["pages", "pictures"].map((name) => use(name, "readwrite", (store) => store.delete(id))));
}
