// A cell's state in two parts, its wheel and its work. Each has a shape and a word as well as a colour.

import { h } from "../lib/dom.js";

/** In the order of the legend: the word, and what it means. */
export const MARKS = {
  ready: ["ready", "A verified wheel is served"],
  gpu: ["ran on a GPU", "Its wheel has run on a real GPU, and has failed on none"],
  unverified: ["unverified", "A wheel is served, but has not passed today's tests"],
  stale: ["stale", "A wheel is served, but the matrix has changed since it was built"],
  running: ["building", "It is being built"],
  queued: ["queued", "It waits to be built"],
  failed: ["failed", "Its last build failed, or its wheel failed on a GPU"],
  blocked: ["blocked", "It cannot be built here"],
  unbuilt: ["not built", "It has no wheel, and is not in the queue"],
  on_demand: ["on request", "It is built when somebody asks for it"],
  absent: ["impossible", "The yard will not build it"],
};

export const word = (mark) => MARKS[mark][0];

// A state of the matrix has no runs, so these two read the form that the API promises for `gpu_summary`.
export const failedOnGpu = ({ gpu_summary }) => /^failed on /.test(gpu_summary);
export const ranOnGpu = (state) => !failedOnGpu(state) && /(^|; )ran on /.test(state.gpu_summary);

/** The summary where nothing else says that it is about GPUs. Null where no GPU could run anything. */
export const gpuWords = ({ gpu_summary }) => (gpu_summary === "not run" ? "not run on a GPU" : gpu_summary);

/** One mark or two, for a cell of the API or a state of its matrix. */
export function marksOf(state) {
  const { presence = "listed", wheel_state, work_state, green } = state;
  if (presence !== "listed") return [presence];
  const wheel = green ? "ready" : { current: failedOnGpu(state) ? "failed" : "unverified", stale: "stale" }[wheel_state];
  const marks = [...new Set([wheel, work_state !== "idle" && work_state])].filter(Boolean);
  return marks.length ? marks : ["unbuilt"];
}

export const icon = (mark) => h(`i.icon.${mark}`);
export const pill = (mark, text = word(mark), title = MARKS[mark][1]) => h(`span.pill.${mark}`, { title }, icon(mark), text);
