// Makes elements and keeps them up to date. A string is always text, never markup.

const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit", "onkeydown"];

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/**
 * h("a.button", {href, onclick}, "text", [more]). The attributes may be left out. `vars` sets CSS variables,
 * and `key` names an item of a list for `patch`. Empty children and false attributes are dropped.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (HANDLERS.includes(name) || name === "key") element[name] = value;
    else if (name === "vars") Object.entries(value).forEach(([key, text]) => element.style.setProperty(key, text));
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** Gives `parent` these children, and keeps the nodes that it can, with their focus, selection and scroll. */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const keys = new Set(wanted.map((node) => node.key));
  const keyed = new Map();
  for (const old of [...parent.childNodes]) {
    if (old.key === undefined) continue;
    if (keys.has(old.key)) keyed.set(old.key, old);
    else old.remove();
  }

  let cursor = parent.firstChild;
  for (const node of wanted) {
    const old = node.key !== undefined ? keyed.get(node.key) : cursor?.key === undefined ? cursor : null;
    const kept = old?.nodeName === node.nodeName ? update(old, node) : node;
    if (kept === cursor) cursor = cursor.nextSibling;
    else parent.insertBefore(kept, cursor);
  }
  while (cursor) {
    const surplus = cursor;
    cursor = cursor.nextSibling;
    surplus.remove();
  }
}

function update(old, node) {
  if (old === node) return old;
  if (old instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...node.getAttributeNames()])) {
    const value = node.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // `open` is the reader's to set
    if (name === "style") old.style.cssText = node.style.cssText;
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = node[name];
  const { checked, selectedIndex } = node;
  patch(old, [...node.childNodes]);
  if (["radio", "checkbox"].includes(old.type)) old.checked = checked;
  if (old instanceof HTMLSelectElement && old.selectedIndex !== selectedIndex) old.selectedIndex = selectedIndex;
  return old;
}
