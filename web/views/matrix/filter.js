// From the API's grids and the address's filters to the cards that are shown. Pure.

import { isFork } from "../../lib/cells.js";
import { gpuWords, marksOf, ranOnGpu } from "../../parts/marks.js";

const agrees = (wanted, value) => !wanted || wanted === value;

export const matchesName = (name, { q = "" }) => name.includes(q.trim().toLowerCase().replace(/[_.]/g, "-"));

function narrow(grid, states, params) {
  const inColumn = (_, column) => agrees(params.python, grid.pythons[column]);
  const rows = grid.rows
    .filter(({ flavour }) => agrees(params.torch, flavour.split("+")[0]) && agrees(params.cuda, flavour.split("+")[1]))
    .map(({ flavour, squares }) => ({ flavour, squares: squares.filter(inColumn).map((index) => states[index]) }));
  return { arch: grid.arch, pythons: grid.pythons.filter(inColumn), rows: rows.reverse() };
}

function tally(totals, grid) {
  for (const { squares } of grid.rows) {
    for (const { counted, listed } of squares) {
      if (listed) totals.cells = (totals.cells ?? 0) + 1;
      for (const mark of counted) totals[mark] = (totals[mark] ?? 0) + 1;
    }
  }
}

/** A card for each release, the newest first and forks last. Totals count what passes every filter but the state's. */
export function arrange(matrix, params) {
  const states = matrix.states.map((state) => {
    const marks = marksOf(state);
    const counted = ranOnGpu(state) ? [...marks, "gpu"] : marks;
    const dimmed = Boolean(params.state) && !counted.includes(params.state);
    return { marks, counted, dimmed, listed: state.presence === "listed", reason: state.reason, gpu: gpuWords(state) };
  });
  const totals = {};
  const packages = new Map();
  for (const whole of matrix.grids) {
    if (!matchesName(whole.package, params) || !agrees(params.arch, whole.arch)) continue;
    const grid = narrow(whole, states, params);
    if (!packages.has(whole.package)) packages.set(whole.package, []);
    const cards = packages.get(whole.package);
    if (cards[0]?.version !== whole.version) {
      cards.unshift({ name: whole.package, version: whole.version, totals: {}, grids: [] });
    }
    tally(totals, grid);
    tally(cards[0].totals, grid);
    grid.rows = grid.rows.filter(({ squares }) => squares.some(({ dimmed }) => !dimmed));
    if (grid.rows.length) cards[0].grids.push(grid);
  }
  const forksLast = (cards) => cards.toSorted((a, b) => isFork(a.version) - isFork(b.version));
  return { totals, cards: [...packages.values()].flatMap(forksLast).filter(({ grids }) => grids.length) };
}
