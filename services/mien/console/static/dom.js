// Elements from the page's templates. Text only ever goes in as text.

/** An element as `root`, with those inside it by their `data-part`. */
export function partsOf(root) {
  const inner = [...root.querySelectorAll("[data-part]")].map((each) => [each.dataset.part, each]);
  return { root, ...Object.fromEntries(inner) };
}

export function fromTemplate(id) {
  return partsOf(document.importNode(document.getElementById(id).content.firstElementChild, true));
}

export function element(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * Gives a function that brings a list up to date in place, so that the focus stays where it is.
 * `build(item)` makes a row: its `root`, and an `update(item)`.
 */
export function keyedList(list, keyOf, build) {
  let rows = new Map();
  return (items) => {
    const before = rows;
    rows = new Map(items.map((item) => [keyOf(item), before.get(keyOf(item)) ?? build(item)]));
    for (const [key, row] of before) if (!rows.has(key)) row.root.remove();
    items.forEach((item, place) => {
      const row = rows.get(keyOf(item));
      if (list.children[place] !== row.root) list.insertBefore(row.root, list.children[place]);
      row.update(item);
    });
  };
}

/** Calls `take(files)` when some are chosen or dropped, even the same ones again. */
export function onFiles(input, take) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = "";
    if (files.length) take(files);
  };
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
