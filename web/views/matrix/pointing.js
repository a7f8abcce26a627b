// What the squares do under the pointer and the keys.

import { cellLink } from "../../lib/address.js";
import { parseCell } from "../../lib/cells.js";
import { h, patch } from "../../lib/dom.js";
import { MARKS, pill } from "../../parts/marks.js";
import { environment, prose } from "../../parts/text.js";

const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const GAP = 8;

const idOf = (square) => square.hash.split("cell=").at(-1);

// The filters join a square's link only now, so that changing them does not rewrite every square.
function open(event) {
  const square = event.target.closest(".square");
  if (!square || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.assign(cellLink(idOf(square)));
}

function move(event) {
  const place = event.target.closest("td");
  if (!place || !(event.key in STEPS) || event.altKey) return;
  event.preventDefault();
  const [down, right] = STEPS[event.key];
  const row = place.closest("table").rows[place.parentElement.rowIndex + down];
  row?.cells[place.cellIndex + right]?.querySelector(".square")?.focus();
}

function describe(tip, square) {
  const marks = [...square.querySelectorAll("span")].map((part) => part.className);
  const reason = square.getAttribute("aria-description") ?? MARKS[marks.at(-1)][1];
  const { gpu } = square.dataset;
  patch(tip,
    h("b", environment(parseCell(idOf(square)))),
    h("div.pills", marks.map((mark) => pill(mark))),
    h("p", prose(reason)),
    gpu && h("p.muted", `This wheel: ${gpu}.`));
  tip.hidden = false;
  const around = square.getBoundingClientRect();
  const { width, height } = tip.getBoundingClientRect();
  const left = Math.min(around.left + (around.width - width) / 2, document.body.clientWidth - width - GAP);
  const fitsBelow = around.bottom + height + 2 * GAP < innerHeight;
  tip.style.translate = `${Math.max(GAP, left)}px ${fitsBelow ? around.bottom + GAP : around.top - height - GAP}px`;
}

/** Listens on the element that holds the cards. Returns the tooltip, for the caller to place. */
export function listenToSquares(cards) {
  const tip = h("div.tip", { role: "tooltip", hidden: true });
  const hide = () => (tip.hidden = true);
  const show = (event) => {
    const square = event.target.closest(event.type === "focusin" ? ".square:focus-visible" : ".square");
    if (square && event.pointerType !== "touch") describe(tip, square);
    else hide();
  };
  cards.addEventListener("click", open);
  cards.addEventListener("keydown", (event) => (event.key === "Escape" ? hide() : move(event)));
  for (const type of ["pointerover", "focusin"]) cards.addEventListener(type, show);
  for (const type of ["pointerleave", "focusout", "click"]) cards.addEventListener(type, hide);
  for (const type of ["scroll", "hashchange"]) addEventListener(type, hide);
  return tip;
}
