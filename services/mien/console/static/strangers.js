// Each stranger's clearest moment, cut out in the browser, to be enrolled.

import { facesIn } from "./api.js";
import { centreOf, holds } from "./boxes.js";
import { element, fromTemplate } from "./dom.js";
import { enrol } from "./enrol.js";
import { onUse } from "./feedback.js";
import { frameShown, seek } from "./seeking.js";
import { clock } from "./words.js";

// A square's side, in heights of the face. The detector needs more around it than a tile shows.
const [TILE_SPAN, PHOTO_SPAN] = [1.4, 3];
const LONGEST_PHOTO_SIDE = 480; // its face is then still larger than the embedder's crop
const PATIENCE_MS = 1000; // a hidden tab tells of no pictures

export async function offerStrangers(list, { file, video, start, end }, src, signal) {
  const medium = video ? element("video", { src, preload: "auto" }) : element("img", { src });
  await once(medium, video ? "loadeddata" : "load");
  let shownTime;
  for (const sight of end.strangers) {
    const tile = fromTemplate("stranger-tile");
    const scale = (medium.videoWidth ?? medium.naturalWidth) / start.width;
    const box = sight.box.map((each) => each * scale);
    let [photo, point] = [file, centreOf(sight.box)];
    if (video) {
      if (sight.time !== shownTime) await showFrame(medium, (shownTime = sight.time));
      tile.when.textContent = clock(sight.time);
      [photo, point] = await cutOut(box, medium, `${file.name} at ${clock(sight.time)}.png`);
      // A short track may have been judged on a worse crop than this, and so have missed its name.
      const [, faces] = await facesIn(photo, signal);
      if (!faces.some((face) => holds(face.box, point) && !face.person)) continue;
    }
    drawAround(box, TILE_SPAN, medium, tile.picture);
    onUse(tile.enrol, async () => {
      const name = await enrol([photo], { point });
      if (name) tile.when.textContent = `as ${name}`;
    });
    list.append(tile.root);
  }
}

/** On a busy machine, a seek ends before its picture can be drawn. */
async function showFrame(video, time) {
  const shown = frameShown(video, time);
  seek(video, time);
  await once(video, "seeked");
  await Promise.race([shown, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
}

/** A photo of a face, and where in it the face is. */
async function cutOut(box, video, name) {
  const side = Math.min(Math.round(PHOTO_SPAN * (box[3] - box[1])), LONGEST_PHOTO_SIDE);
  const canvas = element("canvas", { width: side, height: side });
  drawAround(box, PHOTO_SPAN, video, canvas);
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  return [new File([png], name), [side / 2, side / 2]];
}

function drawAround(box, span, medium, canvas) {
  const side = Math.round(span * (box[3] - box[1]));
  const [left, top] = centreOf(box).map((middle) => Math.round(middle - side / 2));
  const context = canvas.getContext("2d", { alpha: false });
  context.imageSmoothingQuality = "high";
  context.drawImage(medium, left, top, side, side, 0, 0, canvas.width, canvas.height);
}

function once(medium, event) {
  return new Promise((resolve, reject) => {
    medium.addEventListener(event, resolve, { once: true });
    medium.onerror = () => reject(new Error("This browser cannot read the pictures."));
  });
}
