// How the user is told of things and asked about them: notices, errors and dialogs.

import { fromTemplate } from "./dom.js";

const NOTICE_MS = 5000;

/** Good news goes by itself. A warning stays until it is dismissed. */
export function notify(text, { warning = false } = {}) {
  const notice = fromTemplate("notice");
  notice.text.textContent = text;
  notice.root.classList.toggle("warning", warning);
  notice.dismiss.onclick = () => notice.root.remove();
  document.getElementById("notices").append(notice.root);
  if (!warning) setTimeout(() => notice.root.remove(), NOTICE_MS);
}

export function warn(...warnings) {
  for (const text of warnings) notify(text, { warning: true });
}

/** Runs `work`, and shows its error, if any, in the element `problem` or else as a warning. */
export async function attempt(work, problem) {
  let message = "";
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    message = error.message;
  }
  if (!problem && message) warn(message);
  if (problem && problem.textContent !== message) problem.textContent = message;
}

/** Makes a button or a form do `work`, once at a time. */
export function onUse(control, work) {
  control.addEventListener(control.matches("form") ? "submit" : "click", async (event) => {
    event.preventDefault();
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    await attempt(work, control.closest("dialog, section form")?.querySelector(".problem"));
    control.ariaBusy = null;
  });
}

/** Shows a template as a dialog. Its `closed` settles with the dialog's return value. */
export function openDialog(template) {
  const dialog = fromTemplate(template);
  dialog.close?.addEventListener("click", () => dialog.root.close());
  dialog.closed = new Promise((resolve) => {
    dialog.root.onclose = () => {
      dialog.root.remove();
      resolve(dialog.root.returnValue);
    };
  });
  document.body.append(dialog.root);
  dialog.root.showModal();
  return dialog;
}

export async function confirmed(question, consequence, verb) {
  const dialog = openDialog("confirm-dialog");
  dialog.question.textContent = question;
  dialog.consequence.textContent = consequence;
  dialog.agree.textContent = verb;
  dialog.agree.onclick = () => dialog.root.close("yes");
  return (await dialog.closed) === "yes";
}
