// When each person is in view. A click goes to the nearest such moment, and a key to the next.

import { tint } from "./boxes.js";
import { fromTemplate } from "./dom.js";
import { clock } from "./words.js";

/** Gives a function that moves the playhead. */
export function showTimeline(list, people, duration, seek) {
  let now = 0;
  const strangersLast = people.toSorted((one, other) => !one.person - !other.person);
  for (const { person, spans } of strangersLast) {
    const row = fromTemplate("timeline-row");
    const name = person ?? "Strangers";
    const total = spans.reduce((sum, [from, to]) => sum + to - from, 0);
    tint(row.root, person);
    row.name.textContent = row.name.title = name;
    row.total.textContent = total < 60 ? `${total.toFixed(1)} s` : clock(total);
    row.scale.setAttribute("viewBox", `0 0 ${duration} 1`);
    row.spans.setAttribute("d", spans.map(([from, to]) => `M${from} 0H${to}V1H${from}z`).join(""));
    row.track.ariaLabel = `Go to the next appearance of ${name}`;
    row.track.onclick = ({ detail: clicks, clientX }) => {
      const { left, width } = row.track.getBoundingClientRect();
      now = clicks ? nearest(spans, (duration * (clientX - left)) / width) : next(spans, now);
      seek(now);
    };
    list.append(row.root);
  }
  return (time) => {
    now = time;
    list.style.setProperty("--playhead", `${(100 * time) / duration}%`);
  };
}

function nearest(spans, time) {
  const distance = ([from, to]) => Math.max(from - time, time - to);
  const [from, to] = spans.reduce((best, span) => (distance(span) < distance(best) ? span : best));
  return from <= time && time <= to ? time : from;
}

function next(spans, time) {
  return (spans.find(([from]) => from > time + 0.001) ?? spans[0])[0];
}
