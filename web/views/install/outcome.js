// What the chosen environment gets: the lines that install its wheel or wait for it, or else why there are none.

import { cellLink, link } from "../../lib/address.js";
import { cellId, isFork, parseCell } from "../../lib/cells.js";
import { h } from "../../lib/dom.js";
import { size } from "../../lib/format.js";
import { targetNames } from "../../lib/gpus.js";
import { forkNote, gpuFailureBox, notesBox, suits, targetsOf, wrongGpuBox } from "../../parts/cautions.js";
import { commands } from "../../parts/commands.js";
import { gpuWords, marksOf, pill } from "../../parts/marks.js";
import { askButton, cellList, estimate, isComing, whyMissing } from "../../parts/missing.js";
import { progress } from "../../parts/progress.js";
import { environment, forkTag } from "../../parts/text.js";
import { AXES } from "./choice.js";

const MOST_OTHERS = 5;

/** Those that differ least from the choice, and no fork but the chosen one. */
function closest(ids, choice) {
  const distance = (cell) => AXES.filter((axis) => cell[axis] !== choice[axis]).length;
  const cells = ids.map(parseCell).filter(({ version }) => !isFork(version) || version === choice.version);
  return cells.reverse().sort((a, b) => distance(a) - distance(b)).slice(0, MOST_OTHERS).map(cellId);
}

function gpuLine(cell, gpu, known) {
  const targets = targetsOf(cell);
  if (!targets.length || (gpu && !suits(cell, gpu))) return null;
  const which = gpu ? `that runs on ${gpu.label}` : `for ${targetNames(targets, known)}`;
  return h("p.muted", `The wheel ${cell.wheel ? "has" : "will have"} GPU code ${which}.`);
}

/** `gpu` is the picked one, if any, `suited` the cells with a wheel for it, and `known` the catalogue's GPUs. */
export function outcome(choice, advice, { gpu, known, suited }) {
  const id = cellId(choice);
  const { cell } = advice;
  const header = h("header",
    h("h2", `${choice.package} ${choice.version}`, forkTag(choice.version)),
    h("div.pills", (cell ? marksOf(cell) : ["absent"]).map((mark) => pill(mark))),
    h("p.muted", environment(choice)));
  const details = cell && h("a", { href: cellLink(id) }, cell.attempt ? "Details and log" : "Details");
  const toInstall = (other) => link("install", { ...parseCell(other), gpu: gpu?.value });
  const others = gpu
    ? cellList(`Wheels for ${gpu.label}`, closest(suited, choice), toInstall)
    : cellList("Nearest wheels", advice.nearest, toInstall);

  if (advice.commands) {
    const wrongGpu = wrongGpuBox(cell, gpu, known);
    return [header, wrongGpu, gpuFailureBox(cell), commands(advice), forkNote(cell), gpuLine(cell, gpu, known),
      h("p.muted", size(cell.wheel.size), cell.gpu_summary && ` · ${gpuWords(cell)}`, " · ", details),
      notesBox(cell), wrongGpu && others];
  }
  const isRunning = cell?.work_state === "running";
  return [header,
    isRunning ? progress(cell.attempt) : whyMissing(id, advice),
    isComing(cell) && [
      estimate(cell),
      wrongGpuBox(cell, gpu, known),
      h("h3", cell.work_state === "idle" ? "Start the build, wait for it and install" : "Wait for it and install"),
      commands(advice), forkNote(cell), gpuLine(cell, gpu, known),
    ],
    (advice.requestable || cell?.attempt) && h("div.buttons", askButton(id, advice), cell.attempt && details),
    others];
}
