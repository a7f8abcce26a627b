// What to know before installing a wheel: the GPUs on which it failed, and what its checks do not cover.

import { isFork } from "../lib/cells.js";
import { h } from "../lib/dom.js";
import { icon } from "./marks.js";
import { prose } from "./text.js";

const failed = (results) => results.filter(({ result }) => result === "failed");

export function gpuFailureBox(cell) {
  const runs = failed(cell.gpu_runs);
  return runs.length > 0 &&
    h("section.diagnosis.failed", { key: "gpu failure", "aria-label": "Failure on a GPU" },
      h("h2", icon("failed"), h("span", `This wheel failed on ${runs.map(({ gpu }) => gpu).join(", ")}.`)),
      runs.map(({ gpu, checks }) => failed(checks).map(({ name, detail }) =>
        h("p", h("b", name), runs.length > 1 && ` on ${gpu}`, detail && `: ${detail}`))),
      h("p.muted", "It is still served. A later pass on the same model of GPU clears the failure, and so does a new wheel."));
}

export const forkNote = (cell) =>
  isFork(cell.version) &&
  h("p", `This is a fork. Only these lines install it, and a plain install of ${cell.package} never does.`);

export const notesBox = ({ notes }) =>
  notes.length > 0 &&
  h("section.diagnosis.stale", { key: "notes", "aria-label": "Notes" },
    h("h2", "Notes on this wheel"),
    h("ul", notes.map((note) => h("li", prose(note)))));
