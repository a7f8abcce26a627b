// Demand: what people took, what that spared them, and what they did not get.

import { changed, link } from "../../lib/address.js";
import { get } from "../../lib/api.js";
import { listedCells, parseCell } from "../../lib/cells.js";
import { h, patch } from "../../lib/dom.js";
import { count, roughly } from "../../lib/format.js";
import { current } from "../../lib/live.js";
import { ago, cellName, empty, prose, withoutId } from "../../parts/text.js";
import { chart } from "./chart.js";

const SPANS = [7, 30, 90];
const USUAL_SPAN = 30;
const MOST_ROWS = 15;

const cpuTime = (seconds) => (seconds >= 36_000 ? `${count(Math.round(seconds / 3600))} h` : seconds ? roughly(seconds) : "0");

const CHARTS = [
  { title: "Downloads", note: "wheels handed out", field: "downloads", spell: count },
  { title: "Compile time saved", note: "CPU time, had each been compiled", field: "saved_cpu_seconds", spell: cpuTime },
  { title: "Misses", note: "requests that found no wheel", field: "misses", spell: count },
];

const isRepository = (wanted) => wanted.startsWith("git+");

function missRow({ wanted, reason, count: times, last_seen }) {
  const cell = parseCell(wanted);
  const href = link("install", { ...cell, version: /^\d/.test(cell.version) && cell.version });
  return h("li", { key: wanted },
    h("b.times", `${count(times)}×`),
    h("div", cell.arch && !isRepository(wanted) ? cellName(wanted, href) : h("span.mono", wanted), h("p.muted", prose(withoutId(reason, wanted)))),
    h("span.muted", ago(last_seen)));
}

function packageTable(packages) {
  const sorted = packages.toSorted((a, b) => b.downloads - a.downloads).slice(0, MOST_ROWS);
  const row = ({ name, downloads, saved_cpu_seconds }) =>
    h("tr",
      h("th", { scope: "row" }, h("a", { href: link("matrix", { q: name }) }, name)),
      h("td", count(downloads), h("div.share", { vars: { "--share": downloads / sorted[0].downloads } })),
      h("td", cpuTime(saved_cpu_seconds)));
  return h("table.figures",
    h("thead", h("tr", ["Package", "Downloads", "Saved"].map((title) => h("th", { scope: "col" }, title)))),
    h("tbody", sorted.map(row)));
}

export const demandView = (root) => async (params) => {
  const span = SPANS.find((days) => String(days) === params.days) ?? USUAL_SPAN;
  const [matrix, demand, { misses }, { additions }] = await Promise.all([
    current("matrix"), get("demand", { days: span }), get("misses"), current("additions"),
  ]);
  // A repository's miss does not name the cell that it has become.
  const taken = additions.filter(({ spec, state }) => isRepository(spec) && ["allowed", "approved"].includes(state));
  const isTaken = (wanted) => taken.some(({ spec }) => wanted.startsWith(`${spec}/*/`));
  const served = new Set(listedCells(matrix, (state) => state.wheel_state !== "none").map(({ id }) => id));
  const missing = misses.filter(({ wanted }) => !served.has(wanted) && !isTaken(wanted)).slice(0, MOST_ROWS);
  const spanLink = (days) => h("a.chip", { href: changed({ days }), "aria-current": days === span && "true" }, `${days} days`);
  patch(root,
    h("div.chips", { role: "group", "aria-label": "Period" }, SPANS.map(spanLink)),
    h("div.charts", CHARTS.map((kind) => chart(kind, demand.days))),
    h("div.columns",
      h("section.panel", { "aria-label": "Most wanted" },
        h("h2", "Most wanted, and missing"),
        missing.length ? h("ol.rows", missing.map(missRow)) : empty("Nobody has asked for a wheel that is missing.")),
      h("section.panel", { "aria-label": "Most downloaded" },
        h("h2", "Most downloaded"),
        demand.packages.length ? packageTable(demand.packages) : empty("Nothing was downloaded in these days."))));
};
