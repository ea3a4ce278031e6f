// Keeps the keyboard's place when htmx replaces, or a filter reloads, the control that has the focus.
{
  const isLost = () => document.activeElement === document.body;
  // Without digits, since a live panel's counts change.
  const likeness = (control) =>
    [control.getAttribute("href"), control.name, control.form?.getAttribute("action"), control.textContent.replace(/[\d\s,.]/g, "")].join();
  const twinsOf = (control) => [...document.getElementsByTagName(control.tagName)].filter((other) => likeness(other) === likeness(control));

  let held, place;
  document.addEventListener("htmx:beforeSwap", () => {
    held = isLost() ? null : document.activeElement;
    place = held && twinsOf(held).indexOf(held);
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (!held || held.isConnected || !isLost()) return;
    const twins = twinsOf(held);
    const twin = twins[place] ?? twins.at(-1);
    twin?.focus({ preventScroll: true });
    if (typeof twin?.selectionStart === "number") twin.setSelectionRange(held.selectionStart, held.selectionEnd);
    if (!isLost()) return;
    target.tabIndex = -1;
    target.focus({ preventScroll: true });
  });

  // A button loses the focus while its request has it disabled.
  document.addEventListener("htmx:beforeRequest", ({ detail: { elt, xhr } }) => {
    const pressed = document.activeElement;
    if (elt.matches("[hx-disabled-elt]")) xhr.addEventListener("loadend", () => isLost() && pressed.focus({ preventScroll: true }));
  });

  // data-submit-on-change: a filter that needs no button. Going through its choices by key waits for Enter, or for leaving it.
  // So does a drop-down of a form that saves itself, since each choice on the way would take effect.
  const isFilter = (control) => control.matches("form[data-submit-on-change] select");
  const actsOnChange = (control) => isFilter(control) || control.matches("form[data-autosave] select");
  let isKeyDown, unsent;
  const send = (select) => {
    unsent = null;
    if (!isFilter(select)) return select.dispatchEvent(new Event("change", { bubbles: true }));
    if (document.activeElement === select) sessionStorage.filter = select.name;
    select.form.requestSubmit();
  };
  document.addEventListener("keydown", (event) => {
    if (event.target === unsent && event.key === "Enter") {
      event.preventDefault();
      send(unsent);
    }
  });
  for (const type of ["keydown", "keypress"]) {
    document.addEventListener(type, ({ key }) => {
      isKeyDown = key !== "Enter";
      setTimeout(() => (isKeyDown = false));
    });
  }
  document.addEventListener("change", (event) => {
    if (!actsOnChange(event.target)) return;
    unsent = isKeyDown && event.isTrusted ? event.target : null;
    if (unsent) event.stopPropagation();
    else if (isFilter(event.target)) send(event.target);
  }, true);
  // A drop-down also loses the focus when htmx replaces it. Its successor then waits in its place.
  document.addEventListener("focusout", ({ target }) => queueMicrotask(() => target === unsent && target.isConnected && send(target)));
  document.addEventListener("htmx:afterSwap", () => {
    if (unsent && !unsent.isConnected) unsent = document.getElementById(unsent.id);
  });
  addEventListener("pageshow", () => {
    if (!sessionStorage.filter) return;
    document.querySelector(`form[data-submit-on-change] [name="${CSS.escape(sessionStorage.filter)}"]`)?.focus();
    sessionStorage.removeItem("filter");
  });

  // The narrow screen's menu covers the page, so it closes when the focus moves on.
  document.addEventListener("focusin", ({ target }) => {
    if (!target.closest(".side")) document.querySelector("#menu:popover-open")?.hidePopover();
  });
}
