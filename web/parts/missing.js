// A cell without a wheel: why, how long it will take, how to ask for it, and what there is instead.

import { yardUrl } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { roughly } from "../lib/format.js";
import { requestButton } from "./actions.js";
import { cellName, prose, withoutId } from "./text.js";

const BASES = {
  builds: "That goes by earlier builds of this package.",
  files: "That is a rough figure, which goes by the package's source files.",
  guess: "That is only a guess, since the yard has no similar build to go by.",
};

export const fetchAdvice = (id) => get("install", { cell: id, url: yardUrl });

export function whyMissing(id, { cell, reason }) {
  const caution = cell?.caution && ` Note that ${cell.caution}.`;
  if (cell?.work_state !== "queued") return h("p", prose(withoutId(reason, id), id), caution);
  return h("p", `It is number ${cell.queue_position} in the queue. `, cell.reason && prose(cell.reason, id), caution);
}

/** Whether an installer that waits would get the missing wheel. */
export const isComing = (cell) => cell?.seconds_left != null;

export function estimate(cell) {
  if (!isComing(cell)) return null;
  if (cell.seconds_left <= 0) return h("p.estimate", h("b", "The build is taking longer than expected."));
  const time = `about ${roughly(cell.seconds_left)}`;
  return h("p.estimate",
    h("b", cell.work_state === "idle" ? `Once you ask, it takes ${time}.` : `It should be ready in ${time}.`),
    " ", BASES[cell.seconds_left_basis]);
}

export const askButton = (id, advice) =>
  advice.requestable &&
  requestButton(id, advice.cell.work_state === "queued" ? "Ask for it sooner" : "Ask for this wheel");

export const cellList = (title, ids, linkTo) =>
  ids.length > 0 && h("div.cell-list", h("h3", title), h("ul", ids.map((id) => h("li", cellName(id, linkTo(id))))));
