// A cell's state in two parts, its wheel and its work. Each has a shape and a word as well as a colour.

import { h } from "../lib/dom.js";

/** In the order of the legend: the word, and what it means. */
export const MARKS = {
  ready: ["ready", "A verified wheel is served"],
  unverified: ["unverified", "A wheel is served, but has not passed today's tests"],
  stale: ["stale", "A wheel is served, but the matrix has changed since it was built"],
  running: ["building", "It is being built"],
  queued: ["queued", "It waits to be built"],
  failed: ["failed", "Its last build failed"],
  blocked: ["blocked", "It cannot be built here"],
  unbuilt: ["not built", "It has no wheel, and is not in the queue"],
  on_demand: ["on request", "It is built when somebody asks for it"],
  absent: ["impossible", "The yard will not build it"],
};

export const word = (mark) => MARKS[mark][0];

/** One mark or two, for a cell of the API or a state of its matrix. */
export function marksOf({ presence = "listed", wheel_state, work_state, green }) {
  if (presence !== "listed") return [presence];
  const wheel = green ? "ready" : { current: "unverified", stale: "stale" }[wheel_state];
  const marks = [wheel, work_state !== "idle" && work_state].filter(Boolean);
  return marks.length ? marks : ["unbuilt"];
}

export const icon = (mark) => h(`i.icon.${mark}`);
export const pill = (mark, text = word(mark), title = MARKS[mark][1]) => h(`span.pill.${mark}`, { title }, icon(mark), text);
