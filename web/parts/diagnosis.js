// Why something failed: the cause, the remedy, and the lines that prove it.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "./marks.js";
import { prose } from "./text.js";

/** `toLine` are the attributes of the link to the evidence in its log. `id` is the cell, if there is one. */
export function diagnosisBox({ summary, remedy, evidence = [], line }, toLine, mark = "failed", id = null) {
  return h(`section.diagnosis.${mark}`, { key: "diagnosis", "aria-label": "Cause" },
    h("h2", icon(mark), h("span", prose(summary, id))),
    remedy && h("p", h("b", "Remedy: "), prose(remedy)),
    evidence.length > 0 && h("pre", evidence.join("\n")),
    line && h("a", toLine, `Show line ${count(line)} of the log`));
}
