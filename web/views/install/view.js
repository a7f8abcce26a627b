// Install: from an environment, picked or pasted, to the lines that install a package in it.

import { cellLink, link, replace, yardUrl } from "../../lib/address.js";
import { cellId, parseCell } from "../../lib/cells.js";
import { h, patch } from "../../lib/dom.js";
import { cudaName, pythonName, size } from "../../lib/format.js";
import { current, refresh } from "../../lib/live.js";
import { forkNote, gpuFailureBox, notesBox } from "../../parts/cautions.js";
import { commands, snippet } from "../../parts/commands.js";
import { gpuWords, marksOf, pill } from "../../parts/marks.js";
import { askButton, cellList, fetchAdvice, whyMissing } from "../../parts/missing.js";
import { pasteBox } from "../../parts/paste.js";
import { progress } from "../../parts/progress.js";
import { environment, forkTag, prose } from "../../parts/text.js";
import { askForm } from "./ask.js";
import { AXES, choose } from "./choice.js";
import { picker } from "./picker.js";

/** What was read from the pasted text, and what was not. */
function reading({ answer, problem }) {
  if (problem) return h("p.problem", prose(problem));
  if (!answer || answer.refusal) return null;
  const parts = {
    torch: answer.torch && `torch ${answer.torch}`,
    CUDA: answer.cuda && (answer.cuda === "cpu" ? "no CUDA" : `CUDA ${cudaName(answer.cuda)}`),
    Python: answer.python && `Python ${pythonName(answer.python)}`,
    CPU: answer.arch,
  };
  const found = [answer.package, ...Object.values(parts)].filter(Boolean);
  const open = Object.keys(parts).filter((name) => !parts[name]);
  if (!found.length) return h("p.problem", "That text names no package, torch or Python.");
  return h("p", `Read: ${found.join(", ")}. `,
    open.length > 0 && h("b", `Choose ${open.join(", ")} yourself. `), answer.caveat && prose(answer.caveat));
}

function outcome(choice, advice) {
  const id = cellId(choice);
  const { cell } = advice;
  const header = h("header",
    h("div", h("h2", `${choice.package} ${choice.version}`, forkTag(choice.version)), h("p.muted", environment(choice))),
    h("div.pills", (cell ? marksOf(cell) : ["absent"]).map((mark) => pill(mark))));
  const details = cell && h("a", { href: cellLink(id) }, cell.attempt ? "Details and log" : "Details");
  if (advice.commands) {
    const { size: bytes, gpus } = cell.wheel;
    return [header, gpuFailureBox(cell), commands(advice), forkNote(cell),
      h("p", `Run it where torch ${cell.flavour} is installed.`),
      h("p.muted", size(bytes), gpus.length > 0 && ` · GPUs ${gpus.join(", ")}`,
        cell.gpu_summary && ` · ${gpuWords(cell)}`, " · ", details),
      notesBox(cell)];
  }
  return [header,
    cell?.work_state === "running" ? progress(cell.attempt, advice.secondsLeft) : whyMissing(id, advice),
    (advice.requestable || cell?.attempt) && h("div.buttons", askButton(id, advice), cell.attempt && details),
    cellList("Nearest wheels", advice.nearest, (near) => link("install", parseCell(near)))];
}

function extras(name, advice, known) {
  const badge = `badge/${name}.svg`;
  return [
    h("details", { key: "client" },
      h("summary", "Let plain pip find the right wheel"),
      h("p", "Run this once in an environment. From then on ", h("code", "pip install"),
        " takes the wheel that fits its torch, and waits for one that is being built."),
      snippet(advice.client)),
    known && h("details", { key: "badge" },
      h("summary", "A badge for a README"),
      h("p", h("img", { src: badge, alt: `The status of ${name}`, loading: "lazy", height: 20 })),
      snippet(`[![${name}](${yardUrl}${badge})](${yardUrl}${link("install", { package: name })})`)),
  ];
}

export function installView(root) {
  let pasted = {};
  const box = pasteBox("identify", { id: "environment", rows: 3, placeholder: "Guessing wheel URL: https://…" }, (result) => {
    pasted = result;
    const { answer } = result;
    if (answer && !answer.refusal && AXES.some((axis) => answer[axis])) {
      const told = answer.package ? AXES : AXES.slice(AXES.indexOf("torch"));
      replace(Object.fromEntries(told.map((axis) => [axis, answer[axis]])));
    }
    refresh();
  });
  let picked = null;
  const asking = askForm(() => picked);
  const axes = h("div.axes");
  const read = h("div", { role: "status" });
  const result = h("section.panel.result", { "aria-label": "Result" });
  const more = h("div.more");
  const columns = h("div.columns", { hidden: true },
    h("section.panel", { "aria-label": "Environment" }, axes, asking.element,
      h("div.paste",
        h("label", { for: "environment" }, "Or paste a “Guessing wheel URL” line, or the output of ",
          h("code", "python -m torch.utils.collect_env")),
        box, read)),
    h("div", result, more));
  root.append(columns);

  return async (params) => {
    const [yard, matrix, catalogue] = await Promise.all(["yard", "matrix", "catalogue"].map(current));
    columns.hidden = false;
    const chosen = choose(params, yard, matrix, catalogue);
    const { choice } = chosen;
    picked = choice;
    const known = yard.packages.find(({ name }) => name === choice.package);
    patch(axes, picker(chosen, known?.on_demand, () => (pasted = {})));
    patch(read, reading(pasted));

    const refusal = pasted.answer?.refusal;
    if (!choice.version) patch(more);
    if (refusal) return patch(result, h("h2", "No wheel can fit that"), h("p", prose(refusal)));
    if (!choice.package) {
      return patch(result, h("h2", "This yard has no packages yet"),
        h("p", "Ask for one here, or ", h("a", { href: link("matrix") }, "add one"), " if you run the yard."));
    }
    if (!choice.version) {
      const next = known?.on_demand ? "Type the one that you want." : "Its operator can add one to the matrix.";
      const which = chosen.offers.version.usual.length ? "plain version" : "version";
      return patch(result, h("h2", choice.package), h("p", `This yard knows no ${which} of it yet. ${next}`),
        known?.on_demand &&
          h("div.buttons", h("button.primary", { onclick: () => asking.ask(choice.package) }, "Ask for the newest")));
    }
    try {
      const advice = await fetchAdvice(cellId(choice));
      patch(result, outcome(choice, advice));
      patch(more, extras(choice.package, advice, known));
    } catch (error) {
      if (error.status !== 400) throw error;
      patch(result, h("p.problem", prose(error.message)));
    }
  };
}
