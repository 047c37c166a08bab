// The console's HTTP API, as openapi.json describes it.

import { attempt, openDialog } from "./feedback.js";

const TOKEN_KEY = "mien-token";
let tokenRequest = null;

export const about = ask("GET", "about");

/** A successful response. Any other is thrown, in the server's words. */
export async function request(method, path, options = {}) {
  const { query = {}, json, form, signal } = options;
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(json && { "Content-Type": "application/json" }),
  };
  const body = form ? await formOf(form) : json && JSON.stringify(json);
  const address = `api/${path}?${new URLSearchParams(query)}`;
  const response = await fetch(address, { method, headers, body, signal }).catch(explain);
  if (response.status === 401) {
    await (tokenRequest ??= askForToken(Boolean(token)));
    return request(method, path, options);
  }
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function ask(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json().catch(explain);
}

/** A file's analysis: its lines of JSON, in batches as they come. */
export async function* analysisLines(file, { expression = false, signal }) {
  const response = await request("POST", "analyze", { form: { file, expression }, signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  try {
    for (let rest = "", read; !(read = await reader.read().catch(explain)).done; ) {
      const lines = (rest + read.value).split("\n");
      rest = lines.pop();
      yield lines;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

/** A photo's `start` line, and its faces from left to right. */
export async function facesIn(file, signal) {
  const answers = [];
  for await (const lines of analysisLines(file, { signal })) {
    answers.push(...lines.map((line) => JSON.parse(line)));
    if (answers.length && !answers[0].start.picture) {
      throw new Error("This is a video. Analyse it, and enrol from its strangers.");
    }
  }
  return [answers[0].start, answers[1].faces];
}

/** Repeats `work` while the tab is in view, until the signal is aborted. */
export async function poll(milliseconds, signal, problem, work) {
  while (!signal.aborted) {
    const pause = new Promise((resolve) => setTimeout(resolve, milliseconds));
    if (!document.hidden) await attempt(work, problem);
    await pause;
  }
}

/** The file is checked here, since a browser gives no reason for an upload that breaks off. */
async function formOf(fields) {
  const limit = (await about).upload_limit;
  if (fields.file.size > limit) {
    const megabytes = (limit / 1e6).toLocaleString();
    throw new Error(`${fields.file.name} is larger than the console's limit of ${megabytes} MB`);
  }
  await fields.file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error(`${fields.file.name} cannot be read: it is a folder, or has been moved`);
  });
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return form;
}

async function askForToken(wasWrong) {
  const dialog = openDialog("token-dialog");
  dialog.problem.textContent = wasWrong ? "That token is wrong." : "";
  dialog.form.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem(TOKEN_KEY, dialog.token.value.trim());
    dialog.root.close();
  };
  await dialog.closed;
  tokenRequest = null;
}

function explain(error) {
  throw error instanceof TypeError ? new Error("The console does not answer.") : error;
}
