// The frame: which view is shown, the cell that is open over it, and how the connection stands.
// A view is a function that fills an element, and returns the function that draws it for some parameters.

import { address, link } from "./lib/address.js";
import { ApiError } from "./lib/api.js";
import { h, patch } from "./lib/dom.js";
import { current, follow, refresh } from "./lib/live.js";
import { matrixNotice, troubleNotice } from "./parts/notices.js";
import { learnScope, sessionButton } from "./parts/session.js";
import { cellDialog } from "./views/cell/view.js";
import { demandView } from "./views/demand/view.js";
import { diagnoseView } from "./views/diagnose/view.js";
import { installView } from "./views/install/view.js";
import { matrixView } from "./views/matrix/view.js";
import { queueView } from "./views/queue/view.js";

const views = new Map(
  Object.entries({ Matrix: matrixView, Install: installView, Queue: queueView, Demand: demandView, Diagnose: diagnoseView })
    .map(([title, create]) => {
      const element = h(`div.view.${title.toLowerCase()}`);
      return [title.toLowerCase(), { title, element, draw: create(element) }];
    }),
);
const cell = cellDialog(document.getElementById("cell"));
const shown = () => views.get(address().view) ?? views.get("matrix");

let yard = null;
let heard = null;

function navigate() {
  const view = shown();
  const tab = ([name, { title }]) => h("a", { href: link(name), "aria-current": title === view.title && "page" }, title);
  patch(document.querySelector("nav"), [...views].map(tab));
  if (!view.element.isConnected) {
    document.querySelector("main").replaceChildren(h("h1.unseen", view.title), view.element);
    scrollTo(0, 0);
  }
  document.title = `${address().params.cell ?? view.title} · wheelyard`;
  cell.navigate(address().params);
  refresh();
}

async function draw() {
  await learnScope();
  const { params } = address();
  [yard] = await Promise.all([current("yard"), shown().draw(params), cell.draw(params)]);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem("theme", dataset.theme === system ? "" : dataset.theme);
}

function report(error) {
  if (!error) heard = new Date();
  else if (!(error instanceof ApiError)) console.error(error);
  const trouble = () => error && troubleNotice(error, heard);
  patch(document.getElementById("notices"), trouble(), matrixNotice(yard));
  patch(cell.notices, trouble());
  patch(document.querySelector(".tools"),
    h(`span.connection.${error ? "lost" : "live"}`, error ? "Not live" : "Live"),
    h("a.button.quiet", { href: "manual/" }, "Manual"),
    h("button.quiet", { onclick: switchTheme, "aria-label": "Switch between light and dark" }, h("i.icon.theme")),
    sessionButton());
}

addEventListener("hashchange", navigate);
navigate();
follow(draw, report);
