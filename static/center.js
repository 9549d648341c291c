// The memory center works without this file. It closes an idle page, and keeps the reader's place across a change.
"use strict";

(() => {
  const WARNING_MILLISECONDS = 60_000;
  const PING_MILLISECONDS = 60_000;
  const idle = document.getElementById("idle");
  const sheet = document.getElementById("dialog");
  const limit = idle.dataset.seconds * 1000;
  let usedAt = Date.now();
  let pingedAt = usedAt;
  let warning = null;

  function checkIdle() {
    // The server's clock runs from the last ping, so this page closes no later than the visit ends.
    const left = pingedAt + limit - Date.now();
    if (left <= 0) return location.replace(idle.dataset.away);
    if (usedAt > pingedAt && Date.now() - pingedAt >= PING_MILLISECONDS) {
      pingedAt = Date.now();
      htmx.ajax("GET", idle.dataset.ping, { source: idle, swap: "none" });
    } else if (left <= WARNING_MILLISECONDS && !warning) {
      warning = idle.content.firstElementChild.cloneNode(true);
      (sheet.open ? sheet.querySelector(".sheet") : document.getElementById("toasts")).append(warning);
    }
  }

  function noteUse() {
    usedAt = Date.now();
    warning?.remove();
    warning = null;
    checkIdle();
  }

  for (const name of ["pointerdown", "keydown", "wheel", "focusin"]) addEventListener(name, noteUse, { passive: true });
  document.addEventListener("visibilitychange", checkIdle);
  setInterval(checkIdle, 5000);

  document.addEventListener("memory-changed", () => sheet.close());

  // A change reloads the page. The folds that were open are noted by their ids, which say nothing of their content.
  addEventListener("pagehide", () => {
    sessionStorage.setItem("folds", JSON.stringify([...document.querySelectorAll("details[id][open]")].map((fold) => fold.id)));
  });
  if (performance.getEntriesByType("navigation")[0]?.type !== "navigate") {
    for (const id of JSON.parse(sessionStorage.getItem("folds") ?? "[]")) document.getElementById(id)?.setAttribute("open", "");
  }

  // On a phone, a menu near the foot of the screen would open behind the tabs.
  document.addEventListener("toggle", ({ target }) => {
    if (target.matches(".menu[open]")) target.querySelector(".menu-items").scrollIntoView({ block: "nearest" });
  }, true);
})();
