// Each stranger's clearest moment, cut out in the browser, to be enrolled.

import { centreOf } from "./boxes.js";
import { element, fromTemplate } from "./dom.js";
import { enrol } from "./enrol.js";
import { onUse } from "./feedback.js";
import { seek } from "./seeking.js";
import { clock } from "./words.js";

// A square's side, in heights of the face. The detector needs more around it than a tile shows.
const [TILE_SPAN, PHOTO_SPAN] = [1.4, 3];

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
    const [photo, point] = video
      ? await cutOut(box, medium, `${file.name} at ${sight.time.toFixed(2)} s.png`)
      : [file, centreOf(sight.box)];
    onUse(tile.enrol, async () => {
      const name = await enrol([photo], { point });
      if (name) tile.when.textContent = `as ${name}`;
    });
    tile.enrol.disabled = false;
  }
}

/** A photo at the video's own scale, and where in it the face is. */
async function cutOut(box, video, name) {
  const side = Math.round(PHOTO_SPAN * (box[3] - box[1]));
  const canvas = element("canvas", { width: side, height: side });
  drawAround(box, PHOTO_SPAN, video, canvas);
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  return [new File([png], name), [side / 2, side / 2]];
}

function drawAround(box, span, medium, canvas) {
  const side = Math.round(span * (box[3] - box[1]));
  const [left, top] = centreOf(box).map((middle) => Math.round(middle - side / 2));
  const context = canvas.getContext("2d", { alpha: false });
  context.drawImage(medium, left, top, side, side, 0, 0, canvas.width, canvas.height);
}

function once(target, event) {
  return new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));
}
