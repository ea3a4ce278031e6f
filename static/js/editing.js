// The product form and the product list's tick boxes. Both work without this, with fewer comforts.

const form = document.getElementById("product-form");

// The checks come back as one panel. Its notes are copied to their inputs, which are never replaced.
form?.addEventListener("htmx:afterSwap", () => {
  const notes = new Map([...form.querySelectorAll("[data-note-for]")].reverse().map((n) => [n.dataset.noteFor, n]));
  for (const place of form.querySelectorAll(".note[id]")) {
    const name = place.id.replace("note-", "");
    const note = notes.get(name);
    const wrong = note?.dataset.level === "error";
    const input = document.getElementById(name);
    place.textContent = note?.querySelector(".note").textContent ?? "";
    place.className = note ? `note is-${note.dataset.level}` : "note";
    input.classList.toggle("is-invalid", wrong);
    input.ariaInvalid = wrong ? "true" : null;
  }
});

function reveal(input) {
  const fold = input.closest("details");
  if (fold) fold.open = true;
}

// data-focus: goes to an input of this page. For one on another page of variants, the button submits.
form?.addEventListener("click", (event) => {
  const input = document.getElementById(event.target.dataset.focus);
  if (!input) return;
  event.preventDefault();
  reveal(input);
  input.focus();
});

form?.addEventListener("invalid", ({ target }) => reveal(target), true);

// data-reshapes: another category means other inputs.
form?.addEventListener("change", ({ target }) => {
  if (target.matches("[data-reshapes]")) form.requestSubmit(document.getElementById("save"));
});

// data-enter: the action that Enter stands for. Elsewhere it would only reload what is saved already.
form?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches("input")) return;
  event.preventDefault();
  form.querySelector(`button[value="${event.target.dataset.enter}"]`)?.click();
});

// Once a button is pressed, a double click must not add a second row, and a late check would only be refused.
let leaving = false;
form?.addEventListener("click", (event) => leaving && event.detail > 1 && event.preventDefault());
form?.addEventListener("submit", () => (leaving = true));
form?.addEventListener("input", () => (leaving = false));
form?.addEventListener("htmx:beforeRequest", (event) => leaving && event.preventDefault());
form?.addEventListener("htmx:responseError", (event) => leaving && event.stopPropagation());

const ticks = [...document.querySelectorAll('input[form="ticked"][type="checkbox"]')];

function countTicks() {
  const count = ticks.filter((tick) => tick.checked).length;
  const all = document.getElementById("tick-all");
  document.getElementById("ticked-count").textContent = count;
  document.querySelector("#ticked button").disabled = !count;
  all.checked = count === ticks.length;
  all.indeterminate = count > 0 && count < ticks.length;
}

if (ticks.length) {
  document.addEventListener("change", ({ target }) => {
    if (target.id === "tick-all") for (const tick of ticks) tick.checked = target.checked;
    countTicks();
  });
  window.addEventListener("pageshow", countTicks);
}
