// A row of choices for each axis. A tick marks those that lead to a wheel.

import { replace } from "../../lib/address.js";
import { isFork } from "../../lib/cells.js";
import { h } from "../../lib/dom.js";
import { cudaName, distinct, pythonName } from "../../lib/format.js";
import { withNames } from "../../lib/gpus.js";
import { icon } from "../../parts/marks.js";
import { forkTag } from "../../parts/text.js";
import { AXES } from "./choice.js";

const LABELS = { package: "Package", version: "Version", torch: "torch", cuda: "CUDA", python: "Python", arch: "CPU" };
const SPELLINGS = { cuda: cudaName, python: pythonName };
const MOST_BUTTONS = 8;

function row(axis, { choice, offers, isServed }, onDemand, onPick) {
  const { usual, others, after } = offers[axis];
  const spell = SPELLINGS[axis] ?? String;
  const onchange = ({ target }) => {
    const value = target.value.trim();
    if (target.type === "text") target.value = "";
    if (!value) return;
    onPick();
    replace(after(value));
  };
  const first = axis === "package" ? usual.slice(0, MOST_BUTTONS) : usual.slice(-MOST_BUTTONS);
  const buttons = usual.filter((value) => first.includes(value) || value === choice[axis]);
  const rest = [...usual.filter((value) => !buttons.includes(value)), ...(axis === "package" ? others : others.toReversed())];

  const radio = (value) =>
    h("label.option", { key: value },
      h("input.unseen", { type: "radio", name: axis, value, checked: value === choice[axis], onchange }),
      spell(value),
      forkTag(value),
      axis !== "package" && isServed(axis, value) && [icon("ready"), h("span.unseen", " has a wheel")]);
  return h("div.axis", { role: "radiogroup", "aria-label": LABELS[axis] },
    h("span.label", LABELS[axis]),
    h("div.options",
      buttons.map(radio),
      rest.length > 0 &&
        h("select", { key: "others", "aria-label": `Another ${LABELS[axis]}`, onchange },
          h("option", { value: "" }, "Other"), rest.map((value) => h("option", { value }, spell(value), isFork(value) && " (fork)"))),
      axis === "version" && onDemand &&
        h("input", { key: "typed", type: "text", placeholder: buttons.length ? "Other" : "Type one", "aria-label": "Another version", onchange })));
}

export const picker = (chosen, onDemand, onPick) =>
  AXES.slice(chosen.choice.package ? 0 : AXES.indexOf("torch")).map((axis) => row(axis, chosen, onDemand, onPick));

/** It leaves the address's other parameters alone, so an axis that nobody has picked moves to a wheel for that GPU. */
export function gpuRow(gpu, known) {
  const option = (value, label = value) => h("option", { value, selected: value === gpu?.value }, label);
  return h("div.axis", { key: "gpu" },
    h("label.label", { for: "gpu" }, "GPU"),
    h("select", { id: "gpu", onchange: ({ target }) => replace({ gpu: target.value }) },
      option("", "Any"),
      gpu && gpu.value === gpu.capability && option(gpu.value, withNames(gpu.value, known)),
      distinct(known.map(({ name }) => name)).map((name) => option(name))));
}
