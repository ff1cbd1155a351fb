// The browser's half of widget.py. It sends clicks and typing to events.py, and gives what comes back to mirror.js.

const MILLISECONDS_BEFORE_WAITING_SHOWS = 400;

export default kept((page, send) => {
  const view = `rb${Math.random().toString(36).slice(2)}-`;
  page.classList.add("rb-show", "tex2jax_ignore", "mathjax_ignore");
  // JupyterLab cancels a line break anywhere in a cell.
  page.addEventListener("beforeinput", (event) => event.stopPropagation(), true);
  page.innerHTML = `
    <div class="rb-columns">
      <div class="rb-page" role="group" aria-label="The pattern's page" tabindex="-1"></div>
      <div class="rb-costs" role="status" aria-label="The cost of each interaction">
        <button type="button" class="rb-dismiss" hidden>Dismiss</button><div></div>
      </div>
    </div>
    <div class="rb-keep">
      <div class="rb-waiting" role="status"></div>
      <button type="button">Copy</button>
      <details><summary>These interactions as a test</summary><pre tabindex="0"></pre></details>
    </div>`;
  const parts = ".rb-page, .rb-dismiss, .rb-costs > div, .rb-waiting, .rb-keep button, details, pre";
  const [root, dismiss, costs, waiting, copy, details, source] = page.querySelectorAll(parts);
  let lost = false; // the control that had the focus has gone
  const { apply, settle, controlOf, controls, nodes } = mirror(root, view, () => (lost = true));

  let unanswered = 0;
  let waitingTimer;
  function countUnanswered(change) {
    unanswered += change;
    const show = () => (waiting.textContent = unanswered ? `Clicks and keys waiting for the kernel: ${unanswered}` : "");
    if (!unanswered) clearTimeout(waitingTimer);
    if (!unanswered || waiting.textContent) show();
    else if (unanswered === 1 && change === 1) waitingTimer = setTimeout(show, MILLISECONDS_BEFORE_WAITING_SHOWS);
  }

  const edited = new Set(); // the controls that may show something which the kernel has not taken
  function tell(control, message) {
    control.unanswered++;
    edited.add(control);
    countUnanswered(1);
    copy.textContent = "Copy";
    send({ ...message, id: +control.id, view });
  }

  const sayDropped = () => tell({ id: 0 }, { do: "click" }); // no control has that number

  function editing() {
    for (const control of edited) if (!control.unanswered && !control.held) edited.delete(control);
    return [...edited].map((control) => +control.id);
  }

  // Pressing a button takes the focus from a box, which then shows the stored value before the click has happened.
  let editingAtPress = [];
  root.addEventListener("pointerdown", () => ([editingAtPress, lost] = [editing(), false]));
  const click = (control, more = []) =>
    tell(control, { do: "click", checked: control.element.checked, editing: [...editing(), ...more] });

  let clicked;
  root.addEventListener("click", (event) => {
    const element = event.target.closest("[data-kind], label");
    if (!root.contains(element) || !element.matches("[data-clicks]")) return;
    // The second half of a double click was not aimed at a control that has only just come under the pointer.
    const strayed = event.detail > 1 && controlOf(element) !== clicked;
    if (strayed || element.dataset.kind === "button") event.preventDefault(); // the kernel submits its form
    if (strayed) return sayDropped();
    click((clicked = controlOf(element)), event.detail ? editingAtPress : []);
  });
  root.addEventListener("submit", (event) => event.preventDefault());
  root.addEventListener("keydown", (event) => {
    const { target, key } = event;
    if (target === root) {
      if (!lost || event.ctrlKey || event.metaKey || !(key.length === 1 || ["Enter", "Backspace"].includes(key))) return;
      sayDropped();
    } else if (key === "Enter" && !event.isComposing && target.form && target.matches("input:not([data-kind=button])")) {
      // The button may be disabled only until the kernel hears of the last key, so it is for the kernel to say.
      const submitter = controlOf([...target.form.elements].find((each) => each.type === "submit") ?? target.form);
      if (submitter) click(submitter);
    } else if (event.repeat && key === "Enter" && target.dataset.kind === "button" && controlOf(target) !== clicked) {
      sayDropped(); // the key is still down from the button that handed it the focus
    } else if (target.matches("[role=button]") && ["Enter", " "].includes(key)) {
      target.click();
    } else {
      return;
    }
    event.preventDefault();
  });
  root.addEventListener("input", ({ target: field, inputType }) => {
    if (!["text", "number", "select"].includes(field.dataset.kind)) return;
    const control = controlOf(field);
    const value = field.type === "number" && field.validity.badInput ? null : field.value;
    const isEdit = inputType && inputType !== "insertReplacementText"; // and not a drag, a picker or an arrow
    tell(control, { do: "fill", value, key: field.selectedOptions?.[0]?.dataset.key, before: isEdit ? control.typed : undefined });
    control.typed = field.value;
  });
  root.addEventListener("focusout", ({ target }) => settle(controlOf(target)));

  let refresh;
  const askForSource = () => details.open && send({ do: "source" });
  details.addEventListener("toggle", askForSource);
  copy.addEventListener("click", () => send({ do: "source", view }));
  let panel = {};
  dismiss.addEventListener("click", () => {
    send({ do: "dismiss", up_to: panel.dismiss });
    root.focus({ preventScroll: true }); // the button is about to go
  });

  return (message) => {
    const held = Object.entries(message.held ?? {}).filter(([id]) => controls.has(id));
    for (const [id, why] of held) controls.get(id).held = why;
    if (message.patches && (!message.whole || !nodes.size)) apply(message.patches);
    for (const [id] of held) settle(controls.get(id));
    if (message.costs) {
      if (message.costs !== panel.costs) costs.innerHTML = message.costs;
      dismiss.hidden = !message.dismiss;
      panel = { costs: message.costs, dismiss: message.dismiss };
      clearTimeout(refresh);
      refresh = setTimeout(askForSource, 300);
    }
    if (message.source) source.textContent = message.source;
    if (message.view !== view) return;
    if (message.source) {
      details.open = true;
      return copyText(source, copy);
    }
    countUnanswered(-1);
    const control = controls.get(String(message.id));
    if (!control) return;
    control.unanswered--;
    settle(control);
  };
});
