// A finished analysis: the picture with its boxes, who is in it, and its downloads.

import { request } from "./api.js";
import { drawMarks, fitStage } from "./boxes.js";
import { download, element, fromTemplate } from "./dom.js";
import { attempt, onUse, warn } from "./feedback.js";
import { frameAt, seek } from "./seeking.js";
import { offerStrangers } from "./strangers.js";
import { showTimeline } from "./timeline.js";
import { clock, counted, listed } from "./words.js";

export function showFindings(analysis, again, signal) {
  const { file, start, end, frames } = analysis;
  const view = fromTemplate("findings");
  const named = end.people.filter((each) => each.person).length;
  const extent = analysis.video
    ? listed(clock(frames.at(-1).time), counted(frames.length, "frame"))
    : counted(frames[0].marks.length, "face");
  view.title.textContent = file.name;
  view.facts.textContent = listed(extent, `${counted(named, "person", "people")} named`);
  fitStage(view.stage, start);
  if (!analysis.video) drawMarks(view.boxes, frames[0].marks, start);
  const medium = analysis.video
    ? player(analysis, view)
    : element("img", { src: start.picture, alt: file.name });
  view.stage.prepend(medium);
  attempt(async () => {
    let ifNone = "";
    try {
      if (analysis.video) medium.src = addressOf(await analysis.video, signal);
      await offerStrangers(view.strangers, analysis, medium.src, signal);
      ifNone = "There is none who is clear enough to enrol.";
    } finally {
      view.noStrangers.textContent = ifNone;
    }
  }, view.problem);

  const stem = file.name.replace(/\.[^.]*$/, "");
  const results = new File(analysis.jsonLines, `${stem}.jsonl`, { type: "application/jsonl" });
  onUse(view.jsonLines, () => download(results, results.name));
  onUse(view.csv, async () => {
    const table = await request("POST", "csv", { form: { file: results } });
    download(await table.blob(), `${stem}.csv`);
  });
  view.again.onclick = again;
  return view.root;
}

function addressOf(blob, signal) {
  const address = URL.createObjectURL(blob);
  signal.addEventListener("abort", () => URL.revokeObjectURL(address));
  return address;
}

function player({ start, end, frames }, view) {
  const screen = element("video", { controls: true, playsInline: true, preload: "auto" });
  screen.setAttribute("controlslist", "nofullscreen nodownload"); // the boxes would be left behind
  screen.onerror = () => warn("This browser cannot play the video. The results are complete.");

  const duration = frames.at(-1).time || 1;
  const movePlayhead = showTimeline(view.timeline, end.people, duration, (to) => seek(screen, to));
  screen.requestVideoFrameCallback(function follow(_, { mediaTime }) {
    const frame = frameAt(frames, mediaTime);
    drawMarks(view.boxes, frame.marks, start);
    movePlayhead(frame.time);
    screen.requestVideoFrameCallback(follow);
  });
  return screen;
}
