// Asks for a package that the picker does not offer, by its name or its repository.

import { link, replace } from "../../lib/address.js";
import { post } from "../../lib/api.js";
import { parseCell } from "../../lib/cells.js";
import { h, patch } from "../../lib/dom.js";
import { refresh } from "../../lib/live.js";
import { obtainScope } from "../../parts/actions.js";
import { prose } from "../../parts/text.js";

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 30_000;

/** The fields of a request for what was typed. */
function subject(text) {
  const source = text.match(/^(?:[\w.-]+\s*@\s*)?(?:git\+)?(\w+:\/\/.*)$/);
  if (source) return { source: `git+${source[1]}` };
  const [, name = text, version] = text.match(/^([\w.-]+)\s*(?:\[.*?\])?\s*(.*)$/) ?? [];
  return { package: name, version: version || null };
}

function refusal({ status, message }) {
  if (status === 429) return h("p", prose(message.replace(/; ask again.*/, "")), " This page keeps asking.");
  if (!message.endsWith("an admin's approval")) return h("p.problem", prose(message));
  return h("p", prose(message), " ", h("a", { href: link("queue") }, "See it in the queue"));
}

/** `picked` returns the environment that the picker is on. */
export function askForm(picked) {
  const input = h("input", {
    id: "unlisted", type: "text", required: true, autocomplete: "off", spellcheck: "false",
    placeholder: "NAME==VERSION or git+URL@REF",
  });
  const answer = h("div", { "aria-live": "polite" });
  let latest = null;

  async function ask(text) {
    const { torch, cuda, python, arch } = picked();
    const body = (latest = { ...subject(text), flavour: `${torch}+${cuda}`, python, arch });
    const isWanted = () => latest === body && element.isConnected;
    patch(answer);
    for (let pause = FIRST_PAUSE_MS; isWanted(); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        if (!(await obtainScope("request"))) return;
        const cell = await post("requests", body);
        if (!isWanted()) break;
        input.value = "";
        replace(parseCell(cell.id));
        refresh();
        break;
      } catch (error) {
        if (latest === body) patch(answer, refusal(error));
        if (error.status !== 429) return;
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
    if (latest === body) patch(answer);
  }

  const onsubmit = (event) => {
    event.preventDefault();
    ask(input.value.trim());
  };
  const element = h("form.ask", { onsubmit },
    h("label", { for: "unlisted" }, "Not listed? Ask for a package by its name or its git URL"),
    h("div.buttons", input, h("button", "Ask")),
    answer);
  return { element, ask };
}
