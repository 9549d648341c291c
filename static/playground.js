// The playground works without this file. It keeps what is being typed, and the keyboard's place.
"use strict";

(() => {
  // The box is carried over into each new answer, so it is emptied here, as its line leaves.
  const box = () => document.getElementById("say");
  let lineOnItsWay = null;
  let nextSpeaker = null;

  document.addEventListener("submit", (event) => {
    if (lineOnItsWay === null || !event.target.matches(".composer")) return;
    // This form is about to be replaced, so its successor sends the line.
    event.preventDefault();
    event.stopPropagation();
    nextSpeaker = event.submitter?.value ?? "user";
  }, true);

  document.addEventListener("htmx:beforeSend", ({ detail }) => {
    if (!detail.requestConfig.elt.matches(".composer")) return;
    lineOnItsWay = box().value;
    box().value = "";
    detail.xhr.addEventListener("loadend", () => afterLine(detail.xhr), { once: true });
  });

  function afterLine(xhr) {
    const refused = xhr.status !== 200 || document.querySelector(".composer ~ .errorlist");
    const [line, speaker] = [lineOnItsWay, nextSpeaker];
    lineOnItsWay = nextSpeaker = null;
    if (!box()) return;
    if (refused) box().value = `${line} ${box().value}`.trimEnd();
    else if (speaker) box().form.requestSubmit(box().form.querySelector(`button[value=${speaker}]`));
  }

  // A step replaces the button that was pressed, so the keyboard is put on the next step.
  document.addEventListener("htmx:afterSettle", () => {
    if (document.activeElement === document.body) document.querySelector("[data-next-step]")?.focus({ preventScroll: true });
  });
})();
