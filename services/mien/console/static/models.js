// The Models and jobs page.

import { ask, poll } from "./api.js";
import { element, fromTemplate, keyedList, partsOf } from "./dom.js";
import { confirmed, notify, onUse, openDialog } from "./feedback.js";
import { listed, moment, percent, rounded } from "./words.js";

const POLL_MS = 1000;
const TONES = { succeeded: "good", running: "wary", failed: "bad" };
const KINDS = {
  embedder: ["Recognises faces", "of true pairs accepted"],
  expression: ["Reads expressions", "of its test split"],
};

const page = partsOf(document.getElementById("models-page"));
const fillModels = keyedList(page.models, (model) => model.name, modelRow);
const fillJobs = keyedList(page.jobs, (job) => job.id, jobRow);
const refreshModels = async () => fillModels(await ask("GET", "models"));
const refreshJobs = async () => fillJobs((await ask("GET", "jobs")).reverse());

export function show(visit) {
  poll(POLL_MS, visit, page.problem, refreshModels);
  poll(POLL_MS, visit, page.jobsProblem, refreshJobs);
}

function modelRow({ name, kind, card }) {
  const row = fromTemplate("model");
  const [purpose, scored] = KINDS[kind];
  const score = card.score !== null && `${percent(card.score)} ${scored}`;
  row.name.textContent = name;
  row.facts.textContent = listed(purpose, card.recipe, card.data, score);
  row.details.onclick = () => {
    const { recipe, data, dimensions, options } = card;
    showReport(name, { recipe, ...(data && { data }), ...(dimensions && { dimensions }), ...options });
  };
  onUse(row.activate, async () => {
    await ask("POST", "models/activate", { json: { name } });
    notify(`${name} is active`);
    await refreshModels();
    row.details.focus();
  });
  row.update = ({ active }) => {
    row.active.hidden = !active;
    row.activate.hidden = active;
  };
  return row;
}

function jobRow({ id, recipe }) {
  const row = fromTemplate("job");
  const title = (row.name.textContent = `Job ${id}: ${recipe}`);
  const order = (verb) => ask("POST", `jobs/${id}/${verb}`).then(refreshJobs);
  onUse(row.report, async () => {
    const { figures, plots } = await ask("GET", `jobs/${id}/report`);
    showReport(title, figures, plots);
  });
  onUse(row.retry, () => order("retry"));
  onUse(row.cancel, async () => {
    if (await confirmed(`Stop job ${id}?`, "It cannot be resumed.", "Stop")) await order("cancel");
  });
  row.update = (job) => {
    const isUnfinished = ["queued", "running"].includes(job.state);
    row.state.textContent = job.state;
    row.state.className = `badge ${TONES[job.state] ?? ""}`;
    row.facts.textContent = listed(
      job.data,
      moment(job.submitted_at),
      `${Math.floor(job.epochs_done)} of ${job.epochs.toLocaleString()} epochs`,
      job.score !== null && `${percent(job.score)} in validation`,
      job.model && `made ${job.model}`,
    );
    row.error.textContent = job.error;
    Object.assign(row.progress, { max: job.epochs, value: job.epochs_done });
    row.progress.hidden = row.cancel.hidden = !isUnfinished;
    row.report.hidden = job.state !== "succeeded";
    row.retry.hidden = job.state !== "failed";
  };
  return row;
}

function showReport(title, figures, plots = {}) {
  const dialog = openDialog("report-dialog");
  dialog.title.textContent = title;
  for (const [name, value] of Object.entries(figures)) {
    const figure = element("div");
    figure.append(
      element("dt", { textContent: name.replaceAll("_", " ") }),
      element("dd", { textContent: rounded(value) }),
    );
    dialog.figures.append(figure);
  }
  dialog.plots.append(...Object.entries(plots).map(([alt, src]) => element("img", { alt, src })));
}

onUse(page.rollBack, async () => {
  notify(`${(await ask("POST", "models/rollback")).name} is active`);
  await refreshModels();
});
