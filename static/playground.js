// A step in the playground replaces the button that was pressed, so the keyboard is put on the next step.
"use strict";

document.addEventListener("htmx:afterSettle", () => {
  if (document.activeElement === document.body) document.querySelector("[data-next-step]")?.focus({ preventScroll: true });
});
