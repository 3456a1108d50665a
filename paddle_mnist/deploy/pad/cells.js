// A page's cells. One that the user has typed in or confirmed has `checked`, its right text.

export const cellsOf = (page) => page.grids.flatMap((grid) => grid.rows.flat());
export const isChecked = (cell) => cell.checked !== undefined;
export const isDoubt = (cell) => cell.doubt && !isChecked(cell);
export const textOf = (cell) => cell.checked ?? cell.text;
export const stateOf = (cell) => (isChecked(cell) ? "checked" : cell.doubt ? "doubt" : "");

const LONGEST_CROP = 2000; // pixels

// The cell's part of the page's picture, upright, on a canvas of this height.
export function cropOf({ corners }, { size }, picture, height, canvas = document.createElement("canvas")) {
  const [[x, y], right, , below] = corners.map(([x, y]) => [x * picture.width / size[0], y * picture.height / size[1]]);
  const across = [right[0] - x, right[1] - y], down = [below[0] - x, below[1] - y];
  const width = Math.min(Math.ceil(height * Math.hypot(...across) / Math.hypot(...down)) || 1, LONGEST_CROP);
  const context = Object.assign(canvas, { width, height }).getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.setTransform(new DOMMatrix([...across.map((step) => step / width), ...down.map((step) => step / height), x, y]).inverse());
  context.drawImage(picture, 0, 0);
  return canvas;
}
