// What people have asked for beyond the matrix, and what admins have answered.

import { parseCell } from "../../lib/cells.js";
import { h } from "../../lib/dom.js";
import { count, plural } from "../../lib/format.js";
import { approveButton, declineButton } from "../../parts/actions.js";
import { icon } from "../../parts/marks.js";
import { ago, environment } from "../../parts/text.js";

const STATES = {
  waiting: ["queued", "Waits for an admin"],
  allowed: ["ready", "Allowed by the matrix"],
  approved: ["ready", "Approved"],
  declined: ["blocked", "Declined"],
};

function wantedBuild(wanted) {
  const cell = parseCell(`/${wanted}`);
  return h("p.muted", cell.version !== "*" && `${cell.version} · `, environment(cell));
}

// A stranger wrote `spec`, so it is never a link.
function row({ id, spec, state, wanted, count: times, last_asked }) {
  const [mark, words] = STATES[state];
  return h("li.addition", { key: id },
    h("span.lead", icon(mark)),
    h("div.asked", h("b", spec), wanted.map(wantedBuild)),
    h("div.middle", h("p", words), h("p.muted", `${plural(times, "request")}, the last `, ago(last_asked))),
    h("div.buttons", ["waiting", "declined"].includes(state) && approveButton(id), state !== "declined" && declineButton(id)));
}

export function approvalsPanel(additions) {
  const waiting = additions.filter(({ state }) => state === "waiting");
  return waiting.length > 0 &&
    h("section.panel.approvals.stale", { key: "approvals", "aria-label": "Requests to approve" },
      h("header", h("h2", "Requests to approve ", h("span.muted", count(waiting.length)))),
      h("ol", waiting.map(row)),
      h("footer", "An approval lets the yard build and serve that package's code, now and on later requests."));
}

export function decisionsPanel(additions) {
  const decided = additions.filter(({ state }) => state !== "waiting");
  return decided.length > 0 &&
    h("details.panel", { key: "decisions" },
      h("summary", `Earlier requests (${count(decided.length)})`),
      h("ol", decided.map(row)));
}
