// Faces, drawn over a picture of any size.

import { element } from "./dom.js";
import { listed } from "./words.js";

const GOLDEN_ANGLE = 137.5;
const hues = new Map();

/** Gives an element a person's colour, which is far from those of the people seen just before. */
export function tint(target, person) {
  if (!person) return;
  if (!hues.has(person)) hues.set(person, (165 + GOLDEN_ANGLE * hues.size) % 360);
  target.style.setProperty("--tint", `oklch(0.78 0.14 ${hues.get(person)})`);
}

export function fitStage(stage, { width, height }) {
  stage.style.setProperty("--ratio", width / height);
  stage.hidden = false;
}

/** Only what is drawn of a face, since a long video has very many. */
export function markOf({ box, status, person, expression }) {
  return { box, status, person, label: listed(person, expression?.label) };
}

export function boxFor({ box, status, person, label }, { width, height }, tag = "div") {
  const [left, top, right, bottom] = box;
  const drawn = element(tag, { className: `box ${status}` });
  Object.assign(drawn.style, {
    left: `${(100 * left) / width}%`,
    top: `${(100 * top) / height}%`,
    width: `${(100 * (right - left)) / width}%`,
    height: `${(100 * (bottom - top)) / height}%`,
  });
  drawn.classList.toggle("at-top", top < 0.08 * height);
  drawn.classList.toggle("at-right", left > 0.7 * width);
  tint(drawn, person);
  if (label) drawn.append(element("bdi", { textContent: label }));
  return drawn;
}

export function drawMarks(layer, marks, size) {
  layer.replaceChildren(...marks.map((mark) => boxFor(mark, size)));
}

export function centreOf([left, top, right, bottom]) {
  return [(left + right) / 2, (top + bottom) / 2];
}

export function holds([left, top, right, bottom], [x, y]) {
  return left <= x && x <= right && top <= y && y <= bottom;
}
