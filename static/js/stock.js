// The stock page: two dates of the calendar fill in the command's range, and fields show only where they apply.

const command = document.getElementById("command");
const days = document.querySelectorAll("[data-day]");

function redraw() {
  const { operation, date, until } = command.elements;
  for (const part of command.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== operation.value;
  const weekdays = new FormData(command).getAll("weekday").map(Number);
  for (const button of days) {
    const day = button.dataset.day;
    const inRange = date.value && day >= date.value && day <= (until.value || date.value);
    const onWeekday = !weekdays.length || weekdays.includes(button.parentElement.cellIndex);
    button.setAttribute("aria-pressed", Boolean(inRange && onWeekday));
  }
}

function choose(day) {
  const { date, until, quantity } = command.elements;
  if (date.value && !until.value) {
    [date.value, until.value] = [date.value, day].sort();
    quantity.focus();
  } else {
    [date.value, until.value] = [day, ""];
  }
  redraw();
}

if (command) {
  command.addEventListener("input", redraw);
  for (const button of days) button.addEventListener("click", () => choose(button.dataset.day));
  redraw();
}
