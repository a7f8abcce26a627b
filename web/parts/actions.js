// The buttons that change the yard.

import { get, post } from "../lib/api.js";
import { parseCell } from "../lib/cells.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/live.js";
import { question } from "./question.js";
import { isAdmin, signIn } from "./session.js";
import { toast } from "./toast.js";

const SCOPES = ["read", "request", "verify", "upload", "admin"]; // each includes those before it, but upload lacks verify

/** Resolves to whether the reader may go on, after a sign-in if need be. */
export async function obtainScope(scope) {
  const caller = await get("caller");
  return SCOPES.indexOf(caller.scope) >= SCOPES.indexOf(scope) || signIn(scope);
}

/** `act` resolves to what should be said of it, if anything. Only an admin sees an admin's button. */
function button(label, act, { scope = "admin", style = "button" } = {}) {
  if (scope === "admin" && !isAdmin()) return null;
  const onclick = async () => {
    try {
      if (!(await obtainScope(scope))) return;
      const outcome = await act();
      if (outcome) toast(outcome);
    } catch (error) {
      toast(error.message, { failed: true });
    }
    refresh();
  };
  return h(style, { key: label, onclick }, label);
}

const cellButton = (usualLabel, action, outcome) => (id, label = usualLabel) =>
  button(label, () => post(`cells/${id}/${action}`).then(() => outcome));

export const retryButton = cellButton("Retry", "retry", "It is in the queue again");
export const buildButton = cellButton("Build", "retry", "It is in the queue");
export const cancelButton = cellButton("Cancel", "cancel", "The build is cancelled");
export const moveUpButton = cellButton("Move up", "move-up", "It is first in the queue");

const additionButton = (label, action, outcome) => (id) =>
  button(label, () => post(`additions/${id}/${action}`).then(() => outcome));

export const approveButton = additionButton("Approve", "approve", "The request is approved");
export const declineButton = additionButton("Decline", "decline", "The request is declined");

export function requestButton(id, label) {
  const { torch, cuda, ...rest } = parseCell(id);
  const request = () => post("requests", { ...rest, flavour: `${torch}+${cuda}` }).then(() => "It is in the queue");
  return button(label, request, { scope: "request", style: "button.primary" });
}

export function yankButton(wheel) {
  const path = `wheels/${encodeURIComponent(wheel.filename)}`;
  if (wheel.yanked) return button("Restore", () => post(`${path}/unyank`).then(() => "The wheel is restored"));
  const ask = () =>
    question({
      title: "Yank this wheel?",
      text: `Installers will no longer choose \`${wheel.filename}\`. Lock files can still fetch it, and a yank \
can be taken back.`,
      label: "Reason, which installers show",
      button: "Yank",
      accept: (reason) => post(`${path}/yank`, { reason }),
    });
  return button("Yank", async () => (await ask()) && "The wheel is yanked");
}
