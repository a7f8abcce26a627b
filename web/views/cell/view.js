// One cell, in a dialog over any view: what is wrong with it, how to install it, its wheel, and its builds.

import { address, cellLink, changed } from "../../lib/address.js";
import { get } from "../../lib/api.js";
import { parseCell } from "../../lib/cells.js";
import { h, patch } from "../../lib/dom.js";
import { shellWord } from "../../lib/format.js";
import { current } from "../../lib/live.js";
import { buildButton, cancelButton, moveUpButton, retryButton } from "../../parts/actions.js";
import { forkNote, gpuFailureBox, notesBox } from "../../parts/cautions.js";
import { commands, snippet } from "../../parts/commands.js";
import { diagnosisBox } from "../../parts/diagnosis.js";
import { failedOnGpu, marksOf, pill } from "../../parts/marks.js";
import { askButton, cellList, estimate, fetchAdvice, whyMissing } from "../../parts/missing.js";
import { progress } from "../../parts/progress.js";
import { adminHint } from "../../parts/session.js";
import { environment, forkTag, prose } from "../../parts/text.js";
import {
  attemptSection, checksSection, gpuPill, gpuSection, historySection, outcomeMark, section, wheelSection, yankedSection,
} from "./facts.js";
import { Log } from "./log.js";

const MOST_ATTEMPTS = 50;

function actions({ id, work_state, green, planned, queue_position }, requestable) {
  if (work_state === "running") return cancelButton(id, "Cancel build");
  if (work_state === "queued") return [queue_position > 1 && moveUpButton(id), cancelButton(id, "Cancel build")];
  if (work_state !== "idle") return !green && retryButton(id);
  return planned && !green && !requestable && buildButton(id);
}

/** The GPU's pill says more of a failure there than the plain mark would. */
function pills(cell) {
  if (!cell) return pill("absent");
  const isToldByGpu = (mark) => mark === "failed" && failedOnGpu(cell);
  return [marksOf(cell).map((mark) => !isToldByGpu(mark) && pill(mark)), gpuPill(cell)];
}

/** A failure that has been overtaken is told only to a reader who has chosen its attempt. */
function trouble(cell, attempt, isChosen, showLine) {
  // The reason of a cell that failed on a GPU is not its last attempt's.
  const isStuck = ["failed", "blocked"].includes(cell?.work_state) && cell.reason === attempt?.reason;
  if (!attempt?.reason || !(isChosen || isStuck)) return null;
  const { diagnosis, reason, outcome } = attempt;
  const known = diagnosis && diagnosis.cause !== "unknown";
  const toLine = { href: changed({ attempt: attempt.id, line: diagnosis?.line }), onclick: () => showLine(diagnosis.line) };
  return diagnosisBox({ ...diagnosis, summary: known ? diagnosis.summary : reason }, toLine, outcomeMark(outcome), attempt.cell);
}

const shellSection = (cell) =>
  cell.work_state === "failed" && cell.attempt?.outcome === "failed" &&
  section("Fix it in a shell", null,
    h("p.muted", "On the yard's machine, this opens the source and the toolchain as the build had them."),
    snippet(`wheelyard shell ${shellWord(cell.id)}`));

function standing(id, advice) {
  const { cell } = advice;
  if (cell?.work_state === "running") return section("Building", null, progress(cell.attempt, cell.seconds_left));
  if (cell?.work_state === "queued") {
    return section("Queued", null, whyMissing(id, advice), estimate(cell), askButton(id, advice));
  }
  if (!advice.reason || (cell && cell.work_state !== "idle")) return null;
  return section("No wheel", null, whyMissing(id, advice), estimate(cell), askButton(id, advice));
}

export function cellDialog(dialog) {
  const title = h("div.title");
  const status = h("div.status");
  const notices = h("div");
  const facts = h("div.facts", { tabindex: -1, autofocus: true });
  const logPane = h("div.log-pane");
  const close = h("button.quiet.close", { "aria-label": "Close", onclick: () => dialog.close() }, h("i.icon.cross"));
  dialog.append(h("header", title, status, close), notices, h("div.panes", facts, logPane));

  let open = null; // the cell's id
  let log = null;
  let shownLine = null;

  dialog.addEventListener("close", () => {
    if (!dialog.open && open) location.assign(cellLink(null));
  });
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
  dialog.addEventListener("keydown", (event) => {
    if (!log || event.key !== "/" || event.target.matches("input")) return;
    event.preventDefault();
    log.focusSearch();
  });

  function showLine(number) {
    log.showLine(number);
    log.element.scrollIntoView({ block: "nearest" });
  }

  function drawLog(attempt, line) {
    dialog.classList.toggle("wide", Boolean(attempt));
    if (log?.attempt !== attempt?.id) {
      logPane.replaceChildren();
      log = attempt && new Log(attempt.id, logPane);
      shownLine = null;
    }
    const wanted = Number.parseInt(line, 10) || attempt?.diagnosis?.line;
    if (wanted && wanted !== shownLine) log?.showLine(wanted);
    shownLine = wanted;
  }

  async function drawCell(id, params) {
    const advice = await fetchAdvice(id); // first, since it refuses what is no cell
    const { cell } = advice;
    const [history, { wheels }, { gpus }, detail] = await Promise.all([
      get("attempts", { cell: id, limit: MOST_ATTEMPTS }),
      get("wheels", { select: id }),
      current("catalogue"),
      cell?.wheel && get(`cells/${cell.id}`), // only this answer has the checks
    ]);
    // The attempt that built a wheel may be a sibling's, or older than those that are listed.
    const chosen = /^\d+$/.test(params.attempt) && (await get(`attempts/${params.attempt}`));
    const attempt = chosen || history.attempts[0];
    if (address().params.cell !== id) return;

    patch(status,
      h("div.pills", pills(cell)),
      h("div.buttons", cell && actions(cell, advice.requestable)));
    patch(facts,
      trouble(cell, attempt, Boolean(chosen), showLine),
      standing(id, advice),
      cell && [shellSection(cell), gpuFailureBox(cell), notesBox(cell)],
      advice.commands && section("Install", null, commands(advice), forkNote(cell)),
      cell?.source && section("Source", null, h("p.mono", cell.source)),
      cell?.wheel && [wheelSection(cell, gpus), gpuSection(cell)],
      checksSection(detail?.checks),
      yankedSection(wheels.filter((wheel) => wheel.yanked)),
      attempt && attemptSection(attempt, (step) => showLine(log.lineOfStep(step))),
      attempt && historySection(history, attempt),
      cell?.work_state !== "running" && cellList("Nearest wheels", advice.nearest, cellLink),
      cell && adminHint("change this build or its wheel"));
    drawLog(attempt, params.line);
  }

  return {
    notices,

    /** At once, without the server: closes, or forgets the last cell. */
    navigate({ cell: id = null }) {
      if (id === open) return;
      open = id;
      drawLog(null);
      patch(status);
      patch(facts);
      if (!id) return dialog.close();
      const cell = parseCell(id);
      patch(title, h("h2", { id: "cell-title" }, cell.arch ? [`${cell.package} ${cell.version}`, forkTag(cell.version)] : id),
        cell.arch && h("p.muted", environment(cell)));
    },

    async draw(params) {
      if (!params.cell) return;
      try {
        await drawCell(params.cell, params);
      } catch (error) {
        if (![400, 404].includes(error.status)) throw error;
        patch(facts, h("p.problem", prose(error.message)));
      }
      if (open === params.cell && !dialog.open) dialog.showModal();
    },
  };
}
