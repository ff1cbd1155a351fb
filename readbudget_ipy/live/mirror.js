// The pattern's own elements, kept as the kernel's patches say (see patches.py).
//
// A *node* is a place on the page. A group of nodes has no element, so two comments mark its ends.
// A *control* is one of the kernel's identities. It keeps its element, and so its caret and whatever is being typed,
// whichever node it moves to. No element ever passes from one control to another, except that of a form.

const FIELDS = "input, select, textarea";
const FOCUSABLE = ":is(a[href], button, input, select, textarea, [tabindex]):not(:disabled)";

// `scope` starts each id in the page. `onLost` is called when the control with the focus has gone.
function mirror(root, scope, onLost) {
  const nodes = new Map();
  const ids = new WeakMap();
  const controls = new Map();
  const looks = new WeakMap(); // the attributes that each element was last given
  const changed = new Map(); // the nodes of this batch of patches, with their attributes
  const leaving = new Set(); // the controls that have lost their node in this batch
  let applying = false;

  const controlOf = (element) => controls.get(element?.dataset?.control);

  function members({ first, last }) {
    const found = [first];
    while (found.at(-1) !== last) found.push(found.at(-1).nextSibling);
    return found;
  }

  function forget(dom) {
    changed.delete(nodes.get(ids.get(dom)));
    nodes.delete(ids.get(dom));
    leaving.add(controlOf(dom));
    dom.childNodes.forEach(forget);
  }

  function chosenIn(options, { value, "data-key": key }) {
    if (value === undefined) return options.findLast((each) => each.defaultSelected) ?? options.find((each) => !each.disabled);
    const alike = options.filter((each) => each.value === value);
    return alike.find((each) => (each.dataset.key ?? "") === key) ?? alike[0];
  }

  // Show the kernel's value, unless the user has done something to this field that the kernel has not taken.
  function settle(control) {
    const field = control?.element;
    if (!field?.matches(FIELDS) || control.unanswered || applying) return;
    const [attributes, focused] = [looks.get(field), field === document.activeElement];
    if (!focused) control.held = "";
    const invalid = control.held === "rejected" ? "true" : attributes["aria-invalid"];
    invalid ? field.setAttribute("aria-invalid", invalid) : field.removeAttribute("aria-invalid");
    if (control.held) return;
    if (["checkbox", "radio"].includes(field.type)) return void (field.checked = "checked" in attributes);
    if (field.options) return void (field.selectedIndex = chosenIn([...field.options], attributes)?.index ?? -1);
    const value = attributes.value ?? field.defaultValue;
    const sameNumber = focused && field.type === "number" && field.value && value && +field.value === +value;
    if (field.validity.badInput || (field.value !== value && !sameNumber)) {
      const fromEnd = field.value.length - field.selectionEnd;
      field.value = value;
      const caret = Math.max(0, field.value.length - fromEnd);
      if (focused && field.selectionEnd !== null) field.setSelectionRange?.(caret, caret);
    }
    control.typed = field.value;
  }

  function made(tag) {
    const element = document.createElement(tag);
    return tag === "a" ? Object.assign(element, { target: "_blank", rel: "noopener" }) : element;
  }

  function house(node, element) {
    element.replaceChildren(...node.first.childNodes);
    node.first.replaceWith(element);
    ids.set((node.first = node.last = element), node.id);
  }

  function dress(element, look) {
    const before = looks.get(element) ?? {};
    for (const name in before) if (!(name in look)) element.removeAttribute(name);
    for (const [name, text] of Object.entries(look)) {
      // Several pages, and JupyterLab itself, share one set of ids.
      if (text !== before[name]) element.setAttribute(name, ["id", "for"].includes(name) ? scope + text : text);
    }
    looks.set(element, look);
  }

  function dressChanged() {
    for (const [node, look] of changed) {
      const control = controlOf(node.first);
      if (!control || control.id === look["data-control"]) continue;
      leaving.add(control);
      if (node.tag !== "form") house(node, made(node.tag)); // moving a form's boxes would end a drag or an accent
    }
    for (const [node, look] of changed) {
      const id = look["data-control"];
      if (id && !controls.has(id)) controls.set(id, { id, element: node.first, unanswered: 0, held: "" });
      const control = controls.get(id);
      if (control && node.tag === "form") control.element = node.first;
      if (control && control.element !== node.first) house(node, control.element);
      leaving.delete(control);
      dress(node.first, look);
    }
    for (const control of leaving) controls.delete(control?.id);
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
        first = last = tag === "#text" ? document.createTextNode("") : made(tag);
      }
      ids.set(first, id);
      nodes.set(id, { id, tag, first, last });
      patches.set(id, look);
    },

    set(id, look) {
      if (typeof look === "string") nodes.get(id).first.data = look;
      else changed.set(nodes.get(id), look);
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
        forget(dom);
        dom.remove();
      }
    },
  };

  // Moving an element drops its focus. If it has gone, only a button hands the focus on, and only to another button.
  function refocus(focused, index) {
    if (root.contains(focused)) return focused.focus({ preventScroll: true });
    const others = root.querySelectorAll(FOCUSABLE);
    const next = others[Math.min(index, others.length - 1)];
    const handsOn = focused.dataset.kind === "button" && next?.dataset.kind === "button";
    (handsOn ? next : root).focus({ preventScroll: true });
    if (!handsOn) onLost();
  }

  function apply(list) {
    if (!list.length || (!nodes.size && list[0][0] !== "reset")) return; // it may be for a view that opened earlier
    const focused = root.contains(document.activeElement) ? document.activeElement : null;
    const index = focused && [...root.querySelectorAll(FOCUSABLE)].indexOf(focused);
    applying = true;
    for (const [name, ...details] of list) patches[name](...details);
    dressChanged();
    if (focused && focused !== document.activeElement) refocus(focused, index);
    applying = false;
    // What these two show depends on their children as well.
    for (const field of root.querySelectorAll("select, textarea")) settle(controlOf(field));
    for (const node of changed.keys()) settle(controlOf(node.first));
    changed.clear();
    leaving.clear();
  }

  return { apply, settle, controlOf, controls, nodes };
}

