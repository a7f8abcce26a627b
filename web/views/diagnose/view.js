// Diagnose: from the log of a failed install to its cause, and to the wheel that avoids it.

import { link } from "../../lib/address.js";
import { parseCell } from "../../lib/cells.js";
import { h, patch } from "../../lib/dom.js";
import { findGpu, targetNames } from "../../lib/gpus.js";
import { current, refresh } from "../../lib/live.js";
import { gpuFailureBox, wrongGpuBox } from "../../parts/cautions.js";
import { commands } from "../../parts/commands.js";
import { diagnosisBox } from "../../parts/diagnosis.js";
import { cellList, fetchAdvice } from "../../parts/missing.js";
import { pasteBox } from "../../parts/paste.js";
import { cellName, empty, prose } from "../../parts/text.js";

function selectLine(box, number) {
  const lines = box.value.split("\n", number);
  const end = lines.join("\n").length;
  box.focus();
  box.setSelectionRange(end - lines.at(-1).length, end);
  box.scrollTop = (number - 1) * Number.parseFloat(getComputedStyle(box).lineHeight) - box.clientHeight / 3;
}

function wayOut({ cell, candidates, advice, environment }, install, { gpus: known }) {
  const { refusal, caveat, ...picked } = environment;
  const gpus = install?.cell.wheel?.gpus ?? [];
  return h("section.panel.result", { key: "way out", "aria-label": "Wheel" },
    h("h2", cell ? "Install this wheel instead" : candidates.length ? "A wheel may avoid it" : "No wheel to offer"),
    h("p", prose(advice), " ", cell && caveat && prose(caveat)),
    install?.commands && [cellName(cell), wrongGpuBox(install.cell, findGpu(picked.gpu, known), known),
      gpuFailureBox(install.cell), commands(install), gpus.length > 0 && h("p.muted", `For GPUs ${targetNames(gpus, known)}.`)],
    cellList("Wheels that agree with the log", candidates, (id) => link("install", parseCell(id))),
    !cell && !refusal && h("p", h("a", { href: link("install", picked) }, "Pick your environment, or ask for a wheel")));
}

export function diagnoseView(root) {
  let pasted = {};
  const box = pasteBox("diagnose", { id: "failed-log", wrap: "off", placeholder: "Paste it here, or drop a file" }, (result) => {
    pasted = result;
    refresh();
  });
  const findings = h("div.findings", { role: "status" });
  root.append(h("div.columns",
    h("section.panel.paste",
      h("label", { for: "failed-log" }, h("h2", "The log of a failed install or import")),
      h("p.muted", "This yard reads it and keeps nothing."),
      box),
    findings));

  return async () => {
    const { answer, problem } = pasted;
    if (problem) return patch(findings, h("p.problem", prose(problem)));
    if (!answer) return patch(findings, empty("The cause, its remedy and the wheel that avoids it will show here."));
    const { diagnosis, cell } = answer;
    const onclick = (event) => {
      event.preventDefault();
      selectLine(box, diagnosis.line);
    };
    patch(findings,
      diagnosisBox(diagnosis, { href: link("diagnose"), onclick }, diagnosis.cause === "unknown" ? "unverified" : "failed"),
      wayOut(answer, cell && (await fetchAdvice(cell)), await current("catalogue")));
  };
}
