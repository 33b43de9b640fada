"use strict";
const [words, kind, shown, more] = ["words", "kind", "shown", "more"].map((id) =>
  document.getElementById(id),
);
const table = document.querySelector("table");
const step = Number(table.dataset.step);
const rows = Array.from(table.tBodies[0].rows, (element) => ({
  element,
  text: element.textContent.toLowerCase(),
}));

let limit = step;

function show(newLimit) {
  limit = newLimit;
  const wanted = words.value.toLowerCase().split(/\s+/);
  let matches = 0;
  for (const { element, text } of rows) {
    const isMatch =
      (!kind.value || element.dataset.kind === kind.value) &&
      wanted.every((word) => text.includes(word));
    element.hidden = !isMatch || ++matches > limit;
  }
  const number = (count) => count.toLocaleString("en");
  shown.value = `${number(matches)} of ${number(rows.length)}`;
  more.hidden = matches <= limit;
  more.textContent = `Show more (${number(matches - limit)} left)`;
}

words.addEventListener("input", () => show(step));
kind.addEventListener("change", () => show(step));
more.addEventListener("click", () => show(limit + step));
// A browser restores the fields after Back or a reload, later than this script runs.
addEventListener("pageshow", () => show(limit));
