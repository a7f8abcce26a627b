// A cell without a wheel: why, how to ask for it, and what there is instead.

import { yardUrl } from "../lib/address.js";
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { requestButton } from "./actions.js";
import { cellName, prose } from "./text.js";

/** The answer of /api/v1/install and, while the cell is built, its `secondsLeft`. */
export async function fetchAdvice(id) {
  const advice = await get("install", { cell: id, url: yardUrl });
  if (advice.cell?.work_state !== "running") return advice;
  const { queue } = await get("queue", { limit: 100 });
  return { ...advice, secondsLeft: queue.find(({ cell }) => cell === advice.cell.id)?.seconds_left };
}

/** Beside the cell's name, its id would only be noise. */
export const whyMissing = (id, advice) => h("p", prose(advice.reason.replace(id, "this cell"), id));

export const askButton = (id, advice) =>
  advice.requestable &&
  requestButton(id, advice.cell.work_state === "queued" ? "Ask for it sooner" : "Ask for this wheel");

export const cellList = (title, ids, linkTo) =>
  ids.length > 0 && h("div.cell-list", h("h3", title), h("ul", ids.map((id) => h("li", cellName(id, linkTo(id))))));
