// Each stranger's clearest moment, cut out in the browser, to be enrolled.

import { centreOf } from "./boxes.js";
import { element, fromTemplate } from "./dom.js";
import { enrol } from "./enrol.js";
import { onUse } from "./feedback.js";
import { seek } from "./seeking.js";
import { clock } from "./words.js";

// A square's side, in heights of the face. The detector needs more around it than a tile shows.
const [TILE_SPAN, PHOTO_SPAN] = [1.4, 3];
const LONGEST_PHOTO_SIDE = 480; // its face is then still larger than the embedder's crop

export async function offerStrangers(list, { file, video, start, end }, src, signal) {
  const offers = end.strangers.map((sight) => [sight, fromTemplate("stranger-tile")]);
  list.append(...offers.map(([, tile]) => tile.root));
  const medium = video ? element("video", { src, preload: "auto" }) : element("img", { src });
  await once(medium, video ? "loadeddata" : "load");
  for (const [sight, tile] of offers) {
    if (signal.aborted) return;
    if (video) {
      seek(medium, sight.time);
      await once(medium, "seeked");
      tile.when.textContent = clock(sight.time);
    }
    const scale = (medium.videoWidth ?? medium.naturalWidth) / start.width;
    const box = sight.box.map((each) => each * scale);
    drawAround(box, TILE_SPAN, medium, tile.picture);
    const cutting = video && cutOut(box, medium);
    onUse(tile.enrol, async () => {
      const origin = `${file.name} at ${clock(sight.time)}`;
      const photo = cutting ? await asFile(cutting, `${origin}.png`) : file;
      const point = centreOf(cutting ? [0, 0, cutting.width, cutting.height] : sight.box);
      const name = await enrol([photo], { point });
      if (name) tile.when.textContent = `as ${name}`;
    });
    tile.enrol.disabled = false;
  }
}

function cutOut(box, video) {
  const side = Math.min(Math.round(PHOTO_SPAN * (box[3] - box[1])), LONGEST_PHOTO_SIDE);
  const canvas = element("canvas", { width: side, height: side });
  drawAround(box, PHOTO_SPAN, video, canvas);
  return canvas;
}

async function asFile(canvas, name) {
  return new File([await new Promise((resolve) => canvas.toBlob(resolve))], name);
}

function drawAround(box, span, medium, canvas) {
  const side = Math.round(span * (box[3] - box[1]));
  const [left, top] = centreOf(box).map((middle) => Math.round(middle - side / 2));
  const context = canvas.getContext("2d", { alpha: false });
  context.imageSmoothingQuality = "high";
  context.drawImage(medium, left, top, side, side, 0, 0, canvas.width, canvas.height);
}

function once(target, event) {
  return new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));
}
