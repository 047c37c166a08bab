// The Analyse page: sends a file, and gathers its results as they come.

import { analysisLines, request } from "./api.js";
import { markOf } from "./boxes.js";
import { onFiles, partsOf } from "./dom.js";
import { attempt, warn } from "./feedback.js";
import { showFindings } from "./findings.js";
import { counted } from "./words.js";

const page = partsOf(document.getElementById("analyse-page"));
let run = new AbortController(); // aborted when its findings are no longer wanted

export function show(visit) {
  visit.onabort = () => page.findings.querySelector("video")?.pause();
}

async function analyse(file) {
  run.abort();
  const { signal } = (run = new AbortController());
  page.findings.replaceChildren();
  page.problem.textContent = "";
  page.working.hidden = false;
  await attempt(async () => {
    const analysis = await gather(file, signal);
    const { picture, playable } = analysis.start;
    // A conversion is slow and may fail, so the results do not wait for it.
    if (!picture) analysis.video = playable ? Promise.resolve(file) : playableCopy(file, signal);
    page.findings.append(showFindings(analysis, () => analyse(file), signal));
    await analysis.video;
    if (analysis.end.error) throw new Error(analysis.end.error);
  }, page.problem);
  if (signal === run.signal) page.working.hidden = true;
}

async function gather(file, signal) {
  const analysis = { file, frames: [], jsonLines: [] };
  tellProgress(`Sending ${file.name}`);
  for await (const lines of analysisLines(file, { expression: page.expression.checked, signal })) {
    const results = [];
    for (const line of lines) {
      const answer = JSON.parse(line);
      if (answer.faces) {
        analysis.frames.push({ time: answer.time, marks: answer.faces.map(markOf) });
        results.push(line, "\n");
      } else Object.assign(analysis, answer);
    }
    analysis.jsonLines.push(new Blob(results));
    const [done, total] = [analysis.frames.length, analysis.start?.frames];
    tellProgress(`Analysing ${file.name}: ${counted(done, "frame")}`, total && done / total);
  }
  if (!analysis.frames.length) throw new Error(analysis.end.error);
  return analysis;
}

async function playableCopy(file, signal) {
  tellProgress(`Converting ${file.name} for this browser`);
  return (await request("POST", "playable", { form: { file }, signal })).blob();
}

function tellProgress(step, share) {
  page.step.textContent = step;
  if (share) page.progress.value = share;
  else page.progress.removeAttribute("value");
}

page.cancel.onclick = () => {
  run.abort();
  page.files.focus();
};
onFiles(page.files, ([file, ...others]) => {
  if (others.length) warn(`One file is analysed at a time, so only ${file.name} was taken.`);
  analyse(file);
});
