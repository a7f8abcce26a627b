// Small pieces of text that several views show.

import { cellLink } from "../lib/address.js";
import { cellId, isFork, parseCell } from "../lib/cells.js";
import { h } from "../lib/dom.js";
import { duration, pythonName, roughly, secondsBetween, sentence } from "../lib/format.js";

// The two ways in which a reason names the cell that another one needs: by its id, or by its release.
const NEEDED = /((?<=\b[Ww]aits for )[\w.-]+(?:\/[\w.+!]+){3}\/\w+|(?<=\b[Ii]t needs )[\w.-]+ \d[\w.+!]*(?=: ))/;

function neededLink(text, dependent) {
  const [name, version] = text.split(" ");
  if (!version) return h("a", { href: cellLink(text) }, text);
  return h("a", { href: cellLink(cellId({ ...parseCell(dependent), package: name, version })) }, text);
}

const withNeeds = (text, id) => text.split(NEEDED).map((part, index) => (index % 2 ? neededLink(part, id) : part));

/** One of the server's sentences, with its `backquotes` as code. If it is about the cell `id`, what that needs is a link. */
export const prose = (text, id) =>
  sentence(text)
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? h("code", part) : id ? withNeeds(part, id) : part));

/** Beside a cell's name, its id in a reason would only be noise. A command in backquotes keeps it. */
export function withoutId(reason, id) {
  const { package: name, version, arch } = parseCell(id);
  const short = !arch ? id : id.startsWith("git+") ? "this repository" : `${name} ${version}`.replace(/ \*$/, "");
  return reason.replace(/^[^`]*/, (words) => words.replace(id, () => short));
}

export const forkTag = (version) =>
  isFork(version) && [" ", h("small.fork", { title: "Built from a source of its own. A plain install never gets it." }, "fork")];

export const environment = (cell) =>
  `torch ${cell.torch}+${cell.cuda} · Python ${pythonName(cell.python)} · ${cell.arch}`;

export function cellName(id, href = cellLink(id)) {
  const cell = parseCell(id);
  return h("a.cell-name", { href }, h("b", cell.package, cell.version !== "*" && ` ${cell.version}`, forkTag(cell.version)), " ", h("span", environment(cell)));
}

export function ago(time) {
  const seconds = secondsBetween(time);
  const title = new Date(time).toLocaleString();
  return h("time", { datetime: time, title }, seconds < 60 ? "just now" : `${roughly(seconds)} ago`);
}

const elapsed = (time) => duration(Math.floor(secondsBetween(time)));

/** The time since then. It ticks. */
export const stopwatch = (time) => h("time.stopwatch", { datetime: time }, elapsed(time));

setInterval(() => {
  for (const watch of document.querySelectorAll(".stopwatch")) watch.textContent = elapsed(watch.dateTime);
}, 1000);

export const empty = (...text) => h("p.empty", text);
