// Enrolling photos of one person. Each photo has its own choice of face, and its own outcome.

import { ask, facesIn } from "./api.js";
import { boxFor, fitStage, holds, markOf } from "./boxes.js";
import { fromTemplate } from "./dom.js";
import { notify, onUse, openDialog } from "./feedback.js";
import { counted, listed } from "./words.js";

/**
 * Settles when the dialog is closed, with the name that was enrolled, if any was.
 * The face at `point`, or the only one, is chosen to begin with.
 */
export async function enrol(files, { name = "", point } = {}) {
  const dialog = openDialog("enrol-dialog");
  const closing = new AbortController();
  const candidates = files.map((file) => new Candidate(file));
  let enrolled;
  dialog.name.value = name;
  dialog.photos.append(...candidates.map((each) => each.view.root));

  const examined = (async () => {
    for (const each of candidates) await each.examine(point, closing.signal);
  })();
  onUse(dialog.form, async () => {
    const wanted = dialog.name.value;
    await examined;
    let added = 0;
    for (const each of candidates) {
      if (closing.signal.aborted) return;
      const enrolment = await each.enrolAs(wanted);
      enrolled = enrolment?.name ?? enrolled;
      added += enrolment?.added ?? 0;
    }
    if (added) notify(`Enrolled ${counted(added, "photo")} of ${enrolled}`);
    if (candidates.every((each) => each.view.outcome.matches(".good"))) dialog.root.close();
    else if (candidates.every((each) => each.isSettled)) {
      dialog.submit.disabled = true;
      dialog.close.focus();
    }
  });
  await dialog.closed;
  closing.abort();
  return enrolled;
}

class Candidate {
  view = fromTemplate("candidate");
  #file;
  #buttons = []; // one for each face, from the left
  #chosen;

  constructor(file) {
    this.#file = file;
    this.view.origin.textContent = file.name;
  }

  /** Whether it is enrolled, or has no face to enrol. */
  get isSettled() {
    return !this.#buttons.length;
  }

  async examine(point, signal) {
    try {
      const [start, faces] = await facesIn(this.#file, signal);
      this.view.picture.src = start.picture;
      fitStage(this.view.stage, start);
      this.#buttons = faces.map((face, index) => this.#buttonFor(face, index, start));
      this.view.boxes.append(...this.#buttons);
      const meant = faces.filter((face) => !point || holds(face.box, point));
      if (!faces.length) this.#tell("bad", "No face was found.");
      else if (meant.length === 1) this.#choose(faces.indexOf(meant[0]));
      else this.#tell("", "Click the right face.");
    } catch (error) {
      this.#tell("bad", error.message);
    }
  }

  async enrolAs(name) {
    if (this.isSettled) return null;
    if (this.#chosen === undefined) return this.#tell("bad", "Click the right face first.");
    try {
      const form = { name, face: this.#chosen + 1, file: this.#file };
      const enrolment = await ask("POST", "photos", { form });
      const { added, warnings } = enrolment;
      const news = `${added ? "Enrolled" : "Already enrolled"} as ${enrolment.name}.`;
      this.#tell(warnings.length || !added ? "wary" : "good", [news, ...warnings].join("\n• "));
      for (const button of this.#buttons.splice(0)) button.disabled = true;
      return enrolment;
    } catch (error) {
      return this.#tell("bad", error.message);
    }
  }

  #buttonFor(face, index, size) {
    const button = boxFor(markOf(face), size, "button");
    button.type = "button";
    button.ariaLabel = listed(`Face ${index + 1} from the left`, face.person);
    button.ariaPressed = "false";
    button.onclick = () => this.#choose(index);
    return button;
  }

  #choose(chosen) {
    this.#chosen = chosen;
    this.#buttons.forEach((button, index) => (button.ariaPressed = String(index === chosen)));
    this.#tell("", this.#buttons.length > 1 ? `Face ${chosen + 1} is chosen.` : "One face.");
  }

  #tell(tone, text) {
    this.view.outcome.className = `outcome ${tone}`;
    this.view.outcome.textContent = text;
  }
}
