// The browser's half of kept.py. The live page is shown only while the kernel answers, and the saved copy otherwise.

// `start(page, send)` fills the element `page`, and returns the function that receives the kernel's messages.
function kept(start) {
  function render({ model, el }) {
    const copyId = model.get("_copy_id");
    let receive = null;

    function send(message) {
      try {
        model.send(message);
      } catch {
        die();
      }
    }

    function live() {
      const page = document.createElement("div");
      page.className = "rb-live";
      el.innerHTML = `<style>.${copyId} { display: none }</style>`;
      el.append(page);
      receive = start(page, send);
    }

    function die() {
      receive = null;
      // Inside another widget there is no saved copy to say this.
      el.textContent = document.querySelector(`.${copyId}`) ? "" : "The kernel has gone. Run the cell again.";
    }

    // After the browser's page is reloaded, JupyterLab no longer knows which outputs the kernel's updates are for.
    function* copiesBefore(revision) {
      for (const { outputs } of model.widget_manager?.context?.model?.cells ?? []) {
        for (let index = 0; index < (outputs?.length ?? 0); index++) {
          const stamp = outputs.get(index).metadata.readbudget;
          if (stamp?.copy === copyId && stamp.revision < revision) yield [outputs, index];
        }
      }
    }

    function onMessage(message) {
      if (!message.kept) return receive?.(message);
      if (message.kept === "alive" && !receive) live();
      if (message.kept === "copy") {
        const { data, metadata } = message;
        for (const [outputs, index] of copiesBefore(metadata.readbudget.revision)) {
          outputs.set(index, { output_type: "display_data", data, metadata });
        }
      } else if (!copiesBefore(message.revision).next().done) {
        send({ kept: "behind" });
      }
    }

    // Or Jupyter would take the keys that are meant for a control. It asks the very element that has the focus, and
    // Notebook 7 asks before any listener but the window's. It is left the key that saves.
    function keepKeys({ target, key, ctrlKey, metaKey }) {
      const saves = (ctrlKey || metaKey) && key.toLowerCase() === "s";
      if (el.contains(target)) target.toggleAttribute("data-lm-suppress-shortcuts", !saves);
    }
    window.addEventListener("keydown", keepKeys, true);

    const session = model.widget_manager?.context?.sessionContext;
    model.on("msg:custom", onMessage);
    model.on("comm_live_update", die); // a restart
    session?.kernelChanged.connect(die); // a shutdown, of which JupyterLab tells no widget
    send({ kept: "hello" });
    return () => {
      window.removeEventListener("keydown", keepKeys, true);
      session?.kernelChanged.disconnect(die);
    };
  }
  return { render };
}

// Selecting and copying works over plain HTTP too, where the clipboard API is missing.
function copyText(element, button) {
  getSelection().selectAllChildren(element);
  button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
}
