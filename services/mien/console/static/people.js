// The People page: search, paging, and the way in to enrolling.

import { ask } from "./api.js";
import { fromTemplate, keyedList, onFiles, partsOf } from "./dom.js";
import { enrol } from "./enrol.js";
import { attempt, onUse } from "./feedback.js";
import { showPerson } from "./person.js";
import { counted } from "./words.js";

const PER_PAGE = 48;
const TYPING_MS = 120;

const page = partsOf(document.getElementById("people-page"));
const fill = keyedList(page.list, (person) => person.name, tileFor);
let cursors = []; // the last name of each earlier page
let lastName, typing;
let loading = new AbortController();

export function show() {
  loading.abort();
  loading = new AbortController();
  return attempt(() => load(loading.signal), page.problem);
}

async function load(signal) {
  const text = page.search.value.trim();
  const query = { text, after: cursors.at(-1) ?? "", limit: PER_PAGE, covers: true };
  const { people, total, more } = await ask("GET", "people", { query, signal });
  if (!people.length && cursors.pop()) return load(signal);
  fill(people);
  lastName = people.at(-1)?.name;
  const everyone = total ? `${total.toLocaleString()} enrolled` : "Nobody is enrolled yet";
  page.count.textContent = text ? counted(total, "match", "matches") : everyone;
  const pages = Math.ceil(total / PER_PAGE).toLocaleString();
  page.place.textContent = `Page ${cursors.length + 1} of ${pages}`;
  page.paging.hidden = !more && !cursors.length;
  page.previous.disabled = !cursors.length;
  page.next.disabled = !more;
}

function tileFor({ name }) {
  const tile = fromTemplate("person-tile");
  tile.name.textContent = tile.name.title = name;
  onUse(tile.open, async () => {
    await showPerson(name);
    await show();
  });
  tile.update = ({ photos, cover }) => {
    tile.picture.src = cover;
    tile.detail.textContent = counted(photos, "photo");
  };
  return tile;
}

async function turn(button, opposite, moveCursor) {
  moveCursor();
  await show();
  scrollTo(0, 0);
  if (button.disabled) opposite.focus({ preventScroll: true });
}

onUse(page.next, () => turn(page.next, page.previous, () => cursors.push(lastName)));
onUse(page.previous, () => turn(page.previous, page.next, () => cursors.pop()));
page.search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    cursors = [];
    show();
  }, TYPING_MS);
};
onFiles(page.files, async (files) => {
  await enrol(files);
  await show();
});
