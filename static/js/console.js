// The little that HTML and htmx cannot do by themselves. Pages ask for it with data attributes.

const banner = document.getElementById("request-failed");

function showFailure(text) {
  banner.textContent = text || banner.dataset.fallback;
  banner.hidden = false;
}

document.addEventListener("htmx:sendError", () => showFailure());
document.addEventListener("htmx:responseError", ({ detail: { xhr } }) =>
  showFailure(xhr.getResponseHeader("Content-Type")?.startsWith("text/plain") && xhr.responseText),
);
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  // A poll that works again clears its own failure, but not that of something the user did.
  const isPoll = detail.elt.matches("[hx-trigger*=every]");
  if (detail.failed || !detail.xhr.status) banner.dataset.fromPoll = isPoll;
  else if (!isPoll || banner.dataset.fromPoll === "true") banner.hidden = true;
  const bar = detail.elt.querySelector("[data-upload-progress]");
  if (bar && !detail.xhr.getResponseHeader("HX-Redirect")) bar.hidden = true;
});

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("[data-upload-progress]");
  if (!bar || !detail.lengthComputable) return;
  bar.hidden = false;
  bar.querySelector("progress").value = detail.loaded / detail.total;
});

// data-fetch: a link that follows itself as soon as it appears.
document.addEventListener("htmx:load", ({ detail }) => detail.elt.querySelector?.("[data-fetch]")?.click());

// data-confirm: a question before a form is sent.
document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// data-key: one key presses a button, follows a link or focuses a field.
document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("input, textarea, select");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus();
  else control.click();
});

// data-needs: a button that first asks for a field to be filled in. Ctrl+Enter in the field then presses it.
let asking;
document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-needs]");
  const field = button?.form.elements[button.dataset.needs];
  if (!field || field.value.trim()) return;
  event.preventDefault();
  asking?.classList.remove("active");
  (asking = button).classList.add("active");
  field.focus();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || !event.target.matches("textarea")) return;
  const buttons = event.target.form?.querySelectorAll("button") ?? [];
  if (asking?.form === event.target.form) asking.click();
  else if (buttons.length === 1) buttons[0].click();
});

// A picture that does not load shows its placeholder instead of the browser's broken sign.
const hideBroken = (image) => image.matches?.(".picture img") && (image.hidden = true);
document.addEventListener("error", ({ target }) => hideBroken(target), true);
for (const image of document.images) if (image.complete && !image.naturalWidth) hideBroken(image);
