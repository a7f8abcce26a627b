// What stands above a view: what is wrong with the yard or the way to it, and what waits for an admin.

import { link } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { plural } from "../lib/format.js";
import { icon } from "./marks.js";
import { signIn } from "./session.js";
import { prose } from "./text.js";

const notice = (mark, title, ...rest) =>
  h(`div.notice.${mark}`, { key: title }, icon(mark), h("div", h("b", title), " ", rest));

/** `heard` is when the yard last answered, if it ever has. */
export function troubleNotice(error, heard) {
  if (error.status === 401) {
    return notice("queued", "This yard is private.", "It needs a token. ",
      h("button.primary", { onclick: () => signIn("read") }, "Sign in"));
  }
  if (error.status > 0 && error.status < 502) return notice("failed", "The yard cannot answer.", prose(error.message));
  if (error.status === undefined) return notice("failed", "This page has failed.", String(error));
  return notice("stale", "The connection to the yard is lost.", error.status > 0 && [prose(error.message), " "],
    heard && `This is how it stood at ${heard.toLocaleTimeString()}. `, "Trying again.");
}

export function approvalNotice(additions) {
  const waiting = additions.filter(({ state }) => state === "waiting").length;
  return waiting > 0 &&
    notice("queued", `${plural(waiting, "request")} ${waiting === 1 ? "waits" : "wait"} for an admin's approval.`,
      h("a", { href: link("queue") }, "Review in the queue"));
}

export const matrixNotice = (yard) =>
  yard?.matrix_error &&
  notice("failed", "The matrix file is broken.", "Its last good version is in use.", h("pre", yard.matrix_error));
