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

export default kept((page, send) => {
  const view = Math.random(); // replies go to every view of a widget
  const requests = []; // the first is with the kernel, and the rest wait for its reply
  let undrawn = null; // the HTML of the last reply
  let typingIn = null;
  let pressing = false; // a button is held down
  let pressRefused = false; // that press ended some typing, which the kernel has refused
  let copyButton = null; // it was pressed, and waits for the kernel, so as to copy what was typed just before

  function request(control) {
    const value = control.type === "checkbox" ? (control.checked ? "on" : "") : control.value;
    const overtaken = control.type === "range" && requests.length > 1 && requests.at(-1).name === control.name;
    if (overtaken) requests.pop();
    if (requests.push({ name: control.name, value, view }) === 1) send(requests[0]);
    page.ariaBusy = "true";
  }

  function draw() {
    if (pressing) return; // a button that moved while it was held would lose its click
    if (undrawn !== null) {
      const wanted = document.createElement("template");
      wanted.innerHTML = undrawn;
      morph(page, wanted.content);
      undrawn = null;
    }
    if (requests.length) return;
    page.ariaBusy = "false";
    for (const control of page.querySelectorAll("input, select")) {
      if (control.type === "checkbox") control.checked = control.defaultChecked;
      else if (control.options) control.value = control.querySelector("[selected]")?.value;
      else if (control !== typingIn) control.value = control.defaultValue;
    }
    if (copyButton) copyText(copyButton.parentNode.querySelector("pre"), copyButton);
    copyButton = null;
  }

  function release() {
    pressing = pressRefused = false;
    draw();
  }

  page.addEventListener("input", ({ target }) => {
    if (target.type === "text") typingIn = target;
    else if (target.type === "range" && !target.dataset.slow) request(target);
  });
  page.addEventListener("change", ({ target }) => {
    typingIn = null;
    if (target.type !== "range" || target.dataset.slow) request(target);
  });
  page.addEventListener("keyup", ({ target, key }) => {
    // JupyterLab cancels the press of Enter, and with it the "change".
    if (key === "Enter" && target === typingIn) target.dispatchEvent(new Event("change", { bubbles: true }));
  });
  page.addEventListener("focusout", () => (typingIn = null));
  page.addEventListener("pointerdown", ({ target }) => {
    if (!target.closest("button")) return;
    pressing = true;
    const afterTheClick = () => setTimeout(release);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, afterTheClick, { once: true });
  });
  page.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (!button || pressRefused) return;
    if (button.name) request(button);
    else copyButton = button;
    release();
  });

  return (reply) => {
    undrawn = reply.html;
    if (reply.view === view) {
      requests.shift();
      // Neither Copy nor "Write to file" may follow a limit that was refused.
      if (reply.refused) [requests.length, copyButton, pressRefused] = [0, null, pressing];
      if (requests.length) send(requests[0]);
    }
    draw();
  };
});
