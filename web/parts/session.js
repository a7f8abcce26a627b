// The reader's token.

import { get, token } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { refresh } from "../lib/live.js";
import { question } from "./question.js";

let scope = null;

/** Call it before drawing what depends on `isAdmin`. */
export async function learnScope() {
  scope = token.get() && (await get("caller")).scope;
}

export const isAdmin = () => scope === "admin";

/** Resolves to whether the reader gave a token that the yard knows. */
export function signIn(needed = "admin") {
  return question({
    title: "Sign in",
    text: `The yard's operator makes a token with \`wheelyard token create NAME --scope ${needed}\`. \
It is kept until this tab closes.`,
    label: "Token",
    type: "password",
    button: "Sign in",
    async accept(secret) {
      const caller = /^[!-~]+$/.test(secret) && (await get("caller", {}, { secret }));
      if (!caller?.token) throw new Error("that token is unknown or revoked");
      token.set(secret);
      refresh();
    },
  });
}

function signOut() {
  token.set(null);
  location.reload(); // nothing that the token showed stays on the page
}

export const sessionButton = () =>
  token.get()
    ? h("button.quiet", { onclick: signOut }, "Sign out")
    : h("button.quiet", { onclick: () => signIn() }, "Sign in");

/** Stands where an admin has buttons. `what` completes "Sign in to". */
export const adminHint = (what) =>
  !isAdmin() &&
  h("p.muted.admin-hint", { key: "admin hint" },
    "Do you run this yard? ", h("button.link", { onclick: () => signIn() }, "Sign in as an admin"), ` to ${what}.`);
