// The browser's half of panel.py: it sends each control's name and value, and shows the HTML that comes back.

// Makes the children of `shown` like those of `wanted`. Elements stay where they can, and so keep focus and a drag.
function morph(shown, wanted) {
  const nodes = [...wanted.childNodes];
  while (shown.childNodes.length > nodes.length) shown.lastChild.remove();
  nodes.forEach((node, index) => {
    const old = shown.childNodes[index];
    if (!old) shown.append(node);
    else if (old.nodeName !== node.nodeName || old.name !== node.name) old.replaceWith(node);
    else if (!node.attributes) old.nodeValue = node.nodeValue;
    else if (!old.isEqualNode(node)) {
      for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      morph(old, node);
    }
  });
}

function valueOf(control) {
  if (control.type === "checkbox") return control.checked ? "on" : "";
  return control.type === "range" ? control.dataset.stops.split(" ")[control.value] : control.value;
}

// Makes a control show the kernel's value. A box whose text was all selected stays ready to be typed over.
function restore(control) {
  if (control.type === "checkbox") control.checked = control.defaultChecked;
  else if (control.options) control.value = control.querySelector("[selected]")?.value;
  else if (control.value !== control.defaultValue) {
    const selected = control.selectionStart === 0 && control.selectionEnd === control.value.length;
    control.value = control.defaultValue;
    if (selected) control.setSelectionRange(0, control.value.length);
  }
}

// The rule: things happen in the order in which the person did them, and an edit is sent before whatever follows it.
// A browser's "change" event cannot do that, since it compares a box with a value that the kernel may have replaced.
export default kept((page, send) => {
  const view = Math.random(); // replies go to every view of a widget
  const queue = []; // requests, and presses of Copy
  let asked = false; // the first in the queue is with the kernel
  let undrawn = null; // the HTML of the last reply
  let edited = null; // the control that shows a value which has not been sent
  let pressing = false; // a button or a checkbox is held down
  let pressRefused = false; // that press ended an edit, which the kernel has refused

  function request(control) {
    const overtaken = control.type === "range" && queue.length > 1 && queue.at(-1).name === control.name;
    if (overtaken) queue.pop();
    queue.push({ name: control.name, value: valueOf(control), view });
  }

  function endEdit() {
    if (edited) request(edited);
    edited = null;
  }

  function copy(identity) {
    const button = page.querySelector(`.rb-copy[value="${identity}"]`);
    const typingIn = page.querySelector("input[type=text]:focus");
    const caret = [typingIn?.selectionStart, typingIn?.selectionEnd];
    if (button) copyText(button.parentNode.querySelector("pre"), button);
    typingIn?.focus();
    typingIn?.setSelectionRange(...caret);
  }

  function draw() {
    if (undrawn !== null) {
      const wanted = document.createElement("template");
      [wanted.innerHTML, undrawn] = [undrawn, null];
      morph(page, wanted.content);
    }
    if (queue.some((each) => each.name)) return;
    for (const control of page.querySelectorAll("input, select")) if (control !== edited) restore(control);
  }

  function advance() {
    if (!pressing) draw(); // a button that moved while it was held would lose its click
    while (!pressing && queue[0]?.copy) copy(queue.shift().copy);
    if (!asked && queue[0]?.name) {
      asked = true;
      send(queue[0]);
    }
    page.ariaBusy = String(queue.length > 0);
  }

  function finishEdit() {
    if (!edited) return;
    endEdit();
    queueMicrotask(advance); // not at once, since `morph` itself takes the focus from a control that it removes
  }

  function release() {
    pressing = pressRefused = false;
    advance();
  }

  page.addEventListener("input", ({ target }) => {
    if (edited !== target) endEdit();
    if (target.type === "text" || target.dataset.slow) edited = target;
    else if (!pressRefused) request(target);
    if (target.dataset.box) page.querySelector(`[name="${target.dataset.box}"]`).value = valueOf(target);
    advance();
  });
  page.addEventListener("keydown", ({ key }) => key === "Enter" && finishEdit());
  page.addEventListener("focusout", finishEdit);
  for (const end of ["keyup", "pointerup"]) page.addEventListener(end, () => edited?.dataset.slow && finishEdit());
  page.addEventListener("pointerdown", ({ target, button }) => {
    if (button || !target.closest("button, label:has([type=checkbox])")) return;
    pressing = true;
    const afterTheClick = () => setTimeout(release);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, afterTheClick, { once: true });
  });
  page.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (!button || pressRefused) return;
    endEdit();
    if (button.name) request(button);
    else queue.push({ copy: button.value });
    release();
  });

  return (reply) => {
    undrawn = reply.html;
    if (reply.view === view) {
      const { name } = queue.shift();
      asked = false;
      // Nothing may follow a value that was refused, least of all Copy or "Write to file", unless it corrects it.
      if (reply.refused && queue[0]?.name !== name) [queue.length, pressRefused] = [0, pressing];
    }
    advance();
  };
});
