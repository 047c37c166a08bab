// Between a video's own times and those of its results, which are rounded to a millisecond.

const ROUNDING_SECONDS = 0.002;

export function seek(video, time) {
  video.currentTime = time + ROUNDING_SECONDS;
}

/** Settles when a video next shows its picture for `time`. */
export function frameShown(video, time) {
  return new Promise((resolve) => {
    video.requestVideoFrameCallback(function check(_, { mediaTime }) {
      if (Math.abs(mediaTime - time) <= ROUNDING_SECONDS) resolve();
      else video.requestVideoFrameCallback(check);
    });
  });
}

/** The result of the picture that a video shows from `mediaTime` on. */
export function frameAt(frames, mediaTime) {
  let [low, high] = [0, frames.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (frames[middle].time <= mediaTime + ROUNDING_SECONDS) low = middle;
    else high = middle - 1;
  }
  return frames[low];
}
