// The browser's half of widget.py. It applies the kernel's patches, and sends back clicks and typing.

const FOCUSABLE = ":is(a[href], button, input, select, textarea, [tabindex]):not(:disabled)";

// The pattern's own elements, inside `root`. A group of nodes has no element, so two comments mark its ends.
function mirror(root, scope) {
  const nodes = new Map();
  const ids = new WeakMap();
  let focusIndex = -1;

  function members({ first, last }) {
    const found = [first];
    while (found.at(-1) !== last) found.push(found.at(-1).nextSibling);
    return found;
  }

  function forget(dom) {
    nodes.delete(ids.get(dom));
    dom.childNodes.forEach(forget);
  }

  // Show the kernel's value, unless the kernel has yet to hear of what the user did to this control.
  function settle(node) {
    const { first: field, attributes } = node;
    if (node.unanswered || !field.matches?.("input, select, textarea")) return;
    const { value = "" } = attributes;
    field.checked = "checked" in attributes;
    const sameNumber = field.type === "number" && field.value !== "" && value !== "" && +field.value === +value;
    if (field.value !== value && !sameNumber && ("value" in attributes || field.dataset.kind === "text")) {
      const fromEnd = field.value.length - field.selectionEnd;
      field.value = value;
      const caret = Math.max(0, field.value.length - fromEnd);
      if (field.selectionEnd !== null && field === document.activeElement) field.setSelectionRange?.(caret, caret);
    }
    node.typed = field.value;
  }

  const patches = {
    reset() {
      nodes.clear();
      root.replaceChildren();
      nodes.set(0, { first: root, last: root });
    },

    create(id, tag, look) {
      let first, last;
      if (tag === "#group") {
        [first, last] = [document.createComment(""), document.createComment("")];
        document.createDocumentFragment().append(first, last);
      } else {
        first = last = tag === "#text" ? document.createTextNode("") : document.createElement(tag);
      }
      if (tag === "a") Object.assign(first, { target: "_blank", rel: "noopener" });
      ids.set(first, id);
      nodes.set(id, { id, first, last, attributes: {}, unanswered: 0 });
      patches.set(id, look);
    },

    set(id, look) {
      const node = nodes.get(id);
      const dom = node.first;
      if (typeof look === "string") return void (dom.data = look);
      for (const name in node.attributes) if (!(name in look)) dom.removeAttribute(name);
      for (const [name, text] of Object.entries(look)) {
        // Several pages, and JupyterLab itself, share one set of ids.
        if (text !== node.attributes[name]) dom.setAttribute(name, ["id", "for"].includes(name) ? scope + text : text);
      }
      node.attributes = look;
      settle(node);
    },

    place(parentId, afterId, placed) {
      const parent = nodes.get(parentId);
      let previous = afterId !== null ? nodes.get(afterId).last : parent.first !== parent.last ? parent.first : null;
      for (const node of placed.map((id) => nodes.get(id))) {
        const occupant = previous ? previous.nextSibling : parent.first.firstChild;
        if (occupant !== node.first) previous ? previous.after(...members(node)) : parent.first.prepend(...members(node));
        previous = node.last;
      }
    },

    remove(id) {
      for (const dom of members(nodes.get(id))) {
        if (dom.contains(document.activeElement)) {
          focusIndex = [...root.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
        }
        forget(dom);
        dom.remove();
      }
    },
  };

  function apply(list) {
    if (!nodes.size && list[0]?.[0] !== "reset") return; // meant for a view that opened earlier
    const focused = root.contains(document.activeElement) ? document.activeElement : null;
    focusIndex = -1;
    for (const [name, ...details] of list) patches[name](...details);
    root.querySelectorAll("select").forEach((select) => settle(nodeOf(select))); // its options may have come later
    if (focused && focused !== document.activeElement) {
      // Moving an element drops its focus. If it has gone, whatever took its place gets the focus.
      const others = focused.isConnected ? [] : root.querySelectorAll(FOCUSABLE);
      (focused.isConnected ? focused : others[Math.min(focusIndex, others.length - 1)])?.focus({ preventScroll: true });
    }
  }

  const nodeOf = (dom) => nodes.get(ids.get(dom));
  return { apply, settle, nodeOf, nodes };
}

export default kept((page, send) => {
  const view = `rb${Math.random().toString(36).slice(2)}-`;
  page.classList.add("rb-show", "tex2jax_ignore", "mathjax_ignore");
  // Or JupyterLab would take the keys that are meant for a control. It asks the very element that has the focus.
  page.addEventListener("focusin", ({ target }) => (target.dataset.lmSuppressShortcuts = "true"));
  // JupyterLab cancels a line break anywhere in a cell, and with it the Enter that submits a form.
  page.addEventListener("beforeinput", (event) => event.stopPropagation(), true);
  page.innerHTML = `
    <div class="rb-columns">
      <div class="rb-page" role="group" aria-label="The pattern's page"></div>
      <div class="rb-costs" role="status" aria-label="The cost of each interaction"></div>
    </div>
    <div class="rb-keep">
      <button type="button">Copy</button>
      <details><summary>These interactions as a test</summary><pre tabindex="0"></pre></details>
    </div>`;
  const [root, costs, copy, details, source] = [".rb-page", ".rb-costs", ".rb-keep button", "details", "pre"].map(
    (selector) => page.querySelector(selector),
  );
  const { apply, settle, nodeOf, nodes } = mirror(root, view);

  function tell(node, message) {
    node.unanswered++;
    copy.textContent = "Copy";
    send({ ...message, id: node.id, view });
  }

  root.addEventListener("click", (event) => {
    const control = event.target.closest("[data-kind], label");
    if (!root.contains(control) || !control.matches("[data-clicks]")) return;
    if (control.dataset.kind === "button") event.preventDefault(); // the kernel submits its form
    tell(nodeOf(control), { do: "click" });
  });
  root.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.target.dataset.kind) tell(nodeOf(event.target), { do: "click" });
  });
  root.addEventListener("keydown", (event) => {
    if (!event.target.matches("[role=button]") || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    event.target.click();
  });
  root.addEventListener("input", ({ target: field }) => {
    const { kind } = field.dataset;
    if (!["text", "number", "select"].includes(kind) || (kind === "number" && field.value === "")) return;
    const node = nodeOf(field);
    tell(node, { do: "fill", value: field.value, before: node.typed });
    node.typed = field.value;
  });
  root.addEventListener("focusout", ({ target }) => target.type === "number" && nodeOf(target) && settle(nodeOf(target)));

  let refresh;
  const askForSource = () => details.open && send({ do: "source" });
  details.addEventListener("toggle", askForSource);
  copy.addEventListener("click", () => send({ do: "source", view }));

  return (message) => {
    if (message.patches && (!message.whole || !nodes.size)) apply(message.patches);
    if (message.costs) {
      costs.innerHTML = message.costs;
      clearTimeout(refresh);
      refresh = setTimeout(askForSource, 300);
    }
    if (message.source) source.textContent = message.source;
    if (message.view !== view) return;
    if (message.source) {
      details.open = true;
      copyText(source, copy);
    } else if (nodes.has(message.id)) {
      nodes.get(message.id).unanswered--;
      settle(nodes.get(message.id));
    }
  };
});
