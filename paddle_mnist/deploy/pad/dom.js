// Small helpers. Names and answers only ever enter the page as text, never as markup.

export const element = (id) => document.getElementById(id);

export function make(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A line above the page, until it is clicked or removed.
export function notice(text, className = "") {
  const line = make("p", { textContent: text, className, onclick: () => line.remove() });
  element("notices").append(line);
  return line;
}

export function briefNotice(text) {
  const line = notice(text);
  setTimeout(() => line.remove(), 4000);
}
