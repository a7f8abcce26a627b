// The queue: what needs an approval, what runs, what waits and on what, what is stuck, and what has just come out.

import { changed, link } from "../../lib/address.js";
import { get } from "../../lib/api.js";
import { listedCells } from "../../lib/cells.js";
import { h, patch } from "../../lib/dom.js";
import { count, roughly, size } from "../../lib/format.js";
import { current } from "../../lib/live.js";
import { cancelButton, moveUpButton, retryButton, yankButton } from "../../parts/actions.js";
import { failedOnGpu, icon, pill, word } from "../../parts/marks.js";
import { progress } from "../../parts/progress.js";
import { adminHint } from "../../parts/session.js";
import { ago, cellName, empty, prose } from "../../parts/text.js";
import { approvalsPanel, decisionsPanel } from "./additions.js";

const MOST_RUNNING = 100;
const USUAL_ROWS = 10;
const MOST_ROWS = 500;
const MOST_WHEELS = 5;
const ASKERS = { command: "asked for by a command", request: "somebody is waiting", operator: "moved up" };

const row = (key, lead, cell, middle, ...buttons) =>
  h("li", { key }, h("span.lead", lead), cellName(cell), h("div.middle", middle), h("div.buttons", buttons));

/** `state` names the list in the address, and its cells in the matrix. */
function list(title, total, rows, { whenEmpty, state }) {
  if (!rows.length && !whenEmpty) return null;
  const more =
    rows.length < MOST_ROWS && state !== "running"
      ? h("a", { href: changed({ more: state }) }, "Show them")
      : h("a", { href: link("matrix", { state }) }, "See them in the matrix");
  return h("section.panel", { key: title, "aria-label": title },
    h("header", h("h2", title, " ", total > 0 && h("span.muted", count(total)))),
    rows.length ? h("ol", rows) : empty(whenEmpty),
    total > rows.length && h("footer", `And ${count(total - rows.length)} more. `, more));
}

const runningRow = (entry) =>
  row(entry.cell, icon("running"), entry.cell, progress(entry.attempt, entry.seconds_left), cancelButton(entry.cell));

function waitingRow({ cell, queue_position, waiting_on, priority, queued, seconds_left }) {
  const details = [ASKERS[priority], seconds_left > 0 && `takes about ${roughly(seconds_left)}`].filter(Boolean);
  return row(cell, String(queue_position), cell,
    [h("p", prose(waiting_on ?? "waits for its turn", cell)), h("p.muted", "Queued ", ago(queued), details.map((text) => ` · ${text}`))],
    queue_position > 1 && moveUpButton(cell), cancelButton(cell));
}

const stuckRow = ({ id, state }) =>
  row(id, [icon(state.work_state), h("span.unseen", word(state.work_state))], id,
    h("p.clamped", prose(state.reason ?? word(state.work_state), id)), !state.green && retryButton(id));

function wheelRow(wheel, hasFailed) {
  const [{ cell, evidence }] = wheel.fits;
  const mark = wheel.yanked ? "unbuilt" : hasFailed ? "failed" : evidence === "unverified" ? "unverified" : "ready";
  return row(wheel.filename, icon(mark), cell,
    h("p.muted", wheel.yanked && [pill("unbuilt", "yanked"), " "], hasFailed && [pill("failed", "failed on a GPU", false), " "],
      wheel.attempt_id ? "Built " : "Imported ", ago(wheel.published), ` · ${size(wheel.size)}`),
    yankButton(wheel));
}

/** `wheels` are newest first, so a cell serves the first of its own that is not yanked. */
function wheelRows(wheels, matrix) {
  const servedBy = ({ id }) => wheels.find(({ yanked, fits }) => !yanked && fits.some(({ cell }) => cell === id));
  const failed = listedCells(matrix, failedOnGpu).map(servedBy);
  return wheels.map((wheel) => wheelRow(wheel, failed.includes(wheel)));
}

export const queueView = (root) => async ({ more }) => {
  const rowsOf = (state) => (more === state ? MOST_ROWS : USUAL_ROWS);
  const [yard, matrix, { queue }, { wheels }, { additions }] = await Promise.all([
    current("yard"),
    current("matrix"),
    get("queue", { limit: MOST_RUNNING + rowsOf("queued") }),
    get("wheels", { limit: MOST_WHEELS }),
    get("additions"),
  ]);
  const inState = (state) => listedCells(matrix, ({ work_state }) => work_state === state);
  const running = queue.filter((entry) => entry.attempt);
  const waiting = queue.filter((entry) => !entry.attempt).slice(0, rowsOf("queued"));
  const stuck = (title, state) => {
    const cells = inState(state);
    return list(title, cells.length, cells.slice(0, rowsOf(state)).map(stuckRow), { state });
  };
  patch(root,
    approvalsPanel(additions),
    list("Building", inState("running").length, running.map(runningRow), {
      state: "running",
      whenEmpty: yard.scheduling
        ? "Nothing is being built."
        : prose("Nothing builds for this yard. Run `wheelyard build`, or `wheelyard serve` without `--no-build`"),
    }),
    list("Waiting", inState("queued").length, waiting.map(waitingRow), {
      state: "queued",
      whenEmpty: "Nothing waits.",
    }),
    stuck("Failed", "failed"),
    stuck("Blocked", "blocked"),
    list("Newest wheels", 0, wheelRows(wheels, matrix), {}),
    decisionsPanel(additions),
    adminHint("approve requests, change the queue or withdraw a wheel"));
};
