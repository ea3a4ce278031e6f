// Keeps an htmx response from taking a click or an open fold from the user. unsaved.js keeps the typed text.
{
  const CLICK_MS = 100; // a click can follow its release by a moment, as on a touch screen
  const SUBMIT_MS = 2000; // for a submitted form's page to arrive, which a refresh would cancel

  // A browser fires no click if the button is replaced between its press and its release, so responses wait.
  const waiting = [];
  let isHeld, timer;
  function hold() {
    clearTimeout(timer);
    isHeld = true;
  }
  function releaseAfter(delay) {
    clearTimeout(timer);
    timer = setTimeout(() => {
      isHeld = false;
      for (const handle of waiting.splice(0)) handle();
    }, delay);
  }

  const isPressable = (target) => target.closest?.("a, button, summary, label, input");
  addEventListener("pointerdown", ({ target }) => isPressable(target) && hold(), true);
  addEventListener("keydown", ({ key, target }) => key === " " && target.matches("button, summary, [type=checkbox]") && hold(), true);
  addEventListener("compositionstart", hold, true);
  addEventListener("keyup", ({ key, isComposing }) => key === " " && !isComposing && releaseAfter(CLICK_MS), true);
  for (const type of ["pointerup", "pointercancel", "contextmenu", "compositionend", "blur"]) {
    addEventListener(type, () => isHeld && releaseAfter(CLICK_MS));
  }
  addEventListener("submit", ({ defaultPrevented }) => {
    if (defaultPrevented) return;
    hold();
    releaseAfter(SUBMIT_MS);
  });

  document.addEventListener("htmx:beforeRequest", ({ detail: { xhr } }) => {
    const { onload, onabort } = xhr;
    const handle = () => (xhr.readyState === XMLHttpRequest.DONE ? onload : onabort).call(xhr);
    xhr.onload = () => (isHeld ? waiting.push(handle) : handle());
  });

  // A fold is known by its summary without digits, since a live panel's counts change.
  const foldName = (fold) => fold.querySelector("summary")?.textContent.replace(/[\d\s,.]/g, "");
  function foldsByKey() {
    const counts = new Map();
    return [...document.querySelectorAll("details")].map((fold) => {
      const name = foldName(fold);
      counts.set(name, (counts.get(name) ?? 0) + 1);
      return [`${name}:${counts.get(name)}`, fold];
    });
  }
  const toggled = new WeakSet();
  let before = new Map();
  document.addEventListener("click", ({ target }) => target.closest("summary") && toggled.add(target.closest("details")));
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    before = new Map(detail.requestConfig.elt.matches("[hx-trigger*=every]") ? foldsByKey() : []);
  });
  document.addEventListener("htmx:afterSwap", () => {
    for (const [key, fold] of foldsByKey()) {
      if (!toggled.has(before.get(key))) continue;
      fold.open = before.get(key).open;
      toggled.add(fold);
    }
  });
}
