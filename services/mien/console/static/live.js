// The Live page: the cameras, their pictures and their events.

import { ask, poll } from "./api.js";
import { drawMarks, fitStage, markOf, tint } from "./boxes.js";
import { fromTemplate, keyedList, partsOf } from "./dom.js";
import { confirmed, onUse } from "./feedback.js";
import { counted, listed, moment } from "./words.js";

const [STATE_MS, PICTURE_MS] = [1000, 100];
const [EVENTS_SHOWN, EVENTS_SIFTED] = [50, 1000];
const TONES = { live: "good", retrying: "bad" };

const page = partsOf(document.getElementById("live-page"));
const fillEvents = keyedList(page.events, (event) => event.cursor, rowFor);
let refresh;

export function show(visit) {
  page.cameras.replaceChildren();
  const fillCameras = keyedList(page.cameras, ({ name }) => name, (each) => cardFor(each, visit));
  refresh = async () => {
    fillCameras(await ask("GET", "cameras", { signal: visit }));
    fillEvents(await latestEvents(visit));
  };
  poll(STATE_MS, visit, page.problem, refresh);
}

/** Newest first. Before a busy camera, strangers' events crowd out all others. */
async function latestEvents(signal) {
  const namedOnly = page.namedOnly.checked;
  const query = { limit: namedOnly ? EVENTS_SIFTED : EVENTS_SHOWN };
  const events = await ask("GET", "events", { query, signal });
  return events.filter((each) => each.person || !namedOnly).slice(-EVENTS_SHOWN).reverse();
}

function cardFor({ name }, visit) {
  const card = fromTemplate("camera");
  let watching = null;
  card.name.textContent = name;
  card.remove.ariaLabel = `Remove ${name}`;
  onUse(card.remove, async () => {
    if (!(await confirmed(`Remove ${name}?`, "Its events stay until they expire.", "Remove"))) return;
    await ask("DELETE", "camera", { query: { name } });
    await refresh();
  });
  card.update = ({ address, state, error, received, dropped }) => {
    card.state.textContent = state;
    card.state.className = `badge ${TONES[state] ?? ""}`;
    const drops = dropped && `${dropped.toLocaleString()} dropped`;
    card.address.textContent = address;
    card.counts.textContent = listed(counted(received, "frame"), drops);
    if (state !== "live") {
      watching?.abort();
      watching = null;
      card.stage.hidden = true;
      card.absence.textContent = error ?? "Connecting…";
    } else if (!watching) {
      watching = new AbortController();
      const signal = AbortSignal.any([visit, watching.signal]);
      poll(PICTURE_MS, signal, card.absence, () =>
        card.root.isConnected ? showPicture(card, name, signal) : watching.abort(),
      );
    }
  };
  return card;
}

/** An old picture is never left up, where it would pass for a live one. */
async function showPicture(card, name, signal) {
  const { top, bottom } = card.root.getBoundingClientRect();
  if (bottom < 0 || top > innerHeight) return;
  try {
    const preview = await ask("GET", "camera/preview", { query: { name }, signal });
    card.picture.src = preview.picture;
    await card.picture.decode();
    signal.throwIfAborted();
    fitStage(card.stage, preview);
    drawMarks(card.boxes, preview.faces.map(markOf), preview);
  } catch (error) {
    card.stage.hidden = true;
    throw error;
  }
}

function rowFor() {
  const row = fromTemplate("event");
  row.update = ({ kind, person, track, expression, camera, at }) => {
    const deeds = {
      track_started: "came into view",
      person_named: "was recognised",
      expression_changed: `has the expression “${expression}”`,
      track_ended: "left",
    };
    row.what.textContent = `${person ?? `Face ${track}`} ${deeds[kind]}`;
    row.where.textContent = listed(camera, moment(at));
    row.root.removeAttribute("style");
    tint(row.root, person);
  };
  return row;
}

onUse(page.form, async () => {
  const { camera, address, expression } = page.form.elements;
  const json = { name: camera.value, address: address.value, expression: expression.checked };
  await ask("POST", "cameras", { json });
  page.form.reset();
  await refresh();
});
