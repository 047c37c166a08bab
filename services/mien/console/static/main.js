// Shows the page that the address names, and hands dropped files to it.

import * as analyse from "./analyse.js";
import { about } from "./api.js";
import { attempt } from "./feedback.js";
import * as live from "./live.js";
import * as models from "./models.js";
import * as people from "./people.js";

const PAGES = new Map(Object.entries({ people, analyse, live, models }));
let visit = new AbortController();

function showPage() {
  const wanted = PAGES.has(location.hash.slice(1)) ? location.hash.slice(1) : "people";
  for (const link of document.querySelectorAll("nav a")) {
    const isWanted = link.hash === `#${wanted}`;
    link.ariaCurrent = isWanted ? "page" : null;
    document.querySelector(`${link.hash}-page`).hidden = !isWanted;
    if (isWanted) document.title = `${link.textContent} · Mien`;
  }
  visit.abort();
  visit = new AbortController();
  PAGES.get(wanted).show(visit.signal);
}

/** That of the topmost dialog, or else of the page. */
function fileInput() {
  const places = document.querySelectorAll("section:not([hidden]), dialog[open]");
  return places[places.length - 1]?.querySelector("input[type=file]");
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  event.dataTransfer.dropEffect = fileInput() ? "copy" : "none";
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  const input = fileInput();
  if (!input || !event.dataTransfer.files.length) return;
  event.preventDefault();
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change"));
});

attempt(async () => {
  const { version, server } = await about;
  const where = server ? `the stack at ${server}` : "the embedded engine";
  document.getElementById("about").textContent = `Mien ${version}, on ${where} ·`;
  addEventListener("hashchange", showPage);
  showPage();
});
