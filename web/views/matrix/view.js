// The matrix: every cell at a glance.

import { cellLink, link, replace } from "../../lib/address.js";
import { h, patch } from "../../lib/dom.js";
import { plural } from "../../lib/format.js";
import { current } from "../../lib/live.js";
import { approvalNotice } from "../../parts/notices.js";
import { empty, prose } from "../../parts/text.js";
import { Deck } from "./deck.js";
import { arrange, matchesName } from "./filter.js";
import { listenToSquares } from "./pointing.js";
import { selects, stateChips } from "./toolbar.js";
import { welcome } from "./welcome.js";

/** The packages that are in no grid, and the combinations that the planner dropped. */
function footnotes(yard, matrix, params) {
  const gridded = new Set(matrix.grids.map((grid) => grid.package));
  const waiting = yard.packages.filter(({ name, on_demand }) => on_demand && !gridded.has(name) && matchesName(name, params));
  const omissions = matrix.omissions.filter((omission) => !omission.package || matchesName(omission.package, params));
  return [
    waiting.length > 0 &&
      h("p", { key: "waiting" }, "Built when somebody asks: ",
        waiting.map(({ name }, index) => [index > 0 && ", ", h("a", { href: link("install", { package: name }) }, name)])),
    omissions.length > 0 &&
      h("details", { key: "omissions", open: matrix.grids.length === 0 },
        h("summary", `${plural(omissions.length, "combination")} in the matrix cannot exist`),
        h("ul", omissions.map(({ reason }) => h("li", prose(reason))))),
  ];
}

export function matrixView(root) {
  const search = h("input", {
    type: "search",
    placeholder: "Filter packages",
    "aria-label": "Filter packages",
    oninput: () => replace({ q: search.value }),
  });
  const filters = h("div.selects");
  const chips = h("div.chips", { role: "group", "aria-label": "Totals by state" });
  const toolbar = h("div.toolbar", { hidden: true }, chips, h("div.filters", search, filters));
  const deck = new Deck();
  const notes = h("div.notes");
  const approvals = h("div");
  root.append(approvals, toolbar, deck.element, notes, listenToSquares(deck.element));

  let last = {};

  return async (params) => {
    const [yard, matrix, { additions }] = await Promise.all(["yard", "matrix", "additions"].map(current));
    patch(approvals, approvalNotice(additions));
    if (document.activeElement !== search) search.value = params.q ?? "";
    const filtered = cellLink(null);
    if (last.matrix !== matrix || last.filtered !== filtered) {
      const arranged = arrange(matrix, params);
      patch(filters, selects(matrix, params));
      patch(chips, stateChips(arranged.totals, params));
      deck.show(arranged.cards);
      last = { matrix, filtered };
    }
    toolbar.hidden = matrix.grids.length === 0;
    const nothing = matrix.grids.length
      ? ["Nothing passes these filters. ", h("a", { href: link("matrix") }, "Show all")]
      : prose("The matrix lists nothing to build yet. Run `wheelyard add NAME`, or ask for a wheel.");
    const isEmpty = yard.packages.length === 0 && matrix.grids.length === 0;
    patch(notes, isEmpty ? welcome(yard) : [!deck.size && empty(nothing), footnotes(yard, matrix, params)]);
  };
}
