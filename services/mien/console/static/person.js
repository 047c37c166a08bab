// One person: their name and their photos.

import { ask } from "./api.js";
import { fromTemplate, onFiles } from "./dom.js";
import { enrol } from "./enrol.js";
import { attempt, confirmed, notify, onUse, openDialog, warn } from "./feedback.js";
import { moment, percent } from "./words.js";

const WAIT = "A very large gallery takes a minute or more to rewrite.";

/** Settles when the dialog is closed. */
export async function showPerson(name) {
  const fetchRecord = () => ask("GET", "person", { query: { name } });
  const first = await fetchRecord();
  const dialog = openDialog("person-dialog");

  function display(record) {
    name = dialog.title.textContent = dialog.name.value = record.name;
    const isAlone = record.photos.length === 1;
    dialog.photos.replaceChildren(...record.photos.map((photo) => tileFor(photo, isAlone)));
  }

  function tileFor(photo, isAlone) {
    const tile = fromTemplate("photo-tile");
    tile.picture.src = photo.picture;
    tile.origin.textContent = photo.origin;
    tile.root.title = `${photo.origin}, enrolled ${moment(photo.enrolled_at)}, id ${photo.id}`;
    tile.detail.textContent = `quality ${percent(Number(photo.quality.toFixed(2)))}`;
    tile.remove.ariaLabel = `Remove ${photo.origin}`;
    tile.remove.hidden = isAlone;
    onUse(tile.remove, async () => {
      const consequence = `It is erased from the gallery for good. ${WAIT}`;
      if (!(await confirmed(`Remove ${photo.origin}?`, consequence, "Remove"))) return;
      warn(...(await ask("DELETE", "photo", { query: { name, id: photo.id } })).warnings);
      display(await fetchRecord());
      dialog.close.focus();
    });
    return tile.root;
  }

  onUse(dialog.form, async () => {
    const json = { new_name: dialog.name.value };
    display(await ask("PATCH", "person", { query: { name }, json }));
  });
  onUse(dialog.forget, async () => {
    const consequence = `Their photos, and the events that name them, are erased for good. ${WAIT}`;
    if (!(await confirmed(`Forget ${name}?`, consequence, "Forget"))) return;
    const { warnings } = await ask("DELETE", "person", { query: { name } });
    dialog.root.close();
    notify(`Forgot ${name}`);
    warn(...warnings);
  });
  onFiles(dialog.files, async (files) => {
    await enrol(files, { name });
    await attempt(async () => display(await fetchRecord()));
  });
  display(first);
  await dialog.closed;
}
