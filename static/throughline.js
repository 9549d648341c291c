// Every page works without this file. It adds dialogs, copying, toasts that leave, and the reader's time zone.
"use strict";

const TOAST_MILLISECONDS = 8000;
const dialog = document.getElementById("dialog");
let dialogOpener = null;

document.cookie = `zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

function focusFirstProblem(root) {
  const problem = root.querySelector("[aria-invalid=true], [data-form-errors]");
  problem?.focus();
  return problem;
}

function dismissLater(toast) {
  setTimeout(() => (toast.matches(":hover, :focus-within") ? dismissLater(toast) : toast.remove()), TOAST_MILLISECONDS);
}

function showFailure(templateId, message) {
  const toast = document.getElementById(templateId).content.firstElementChild.cloneNode(true);
  if (message) toast.querySelector(".grow").textContent = message;
  // An open dialog covers everything else and makes it inert.
  const place = dialog.open ? dialog.querySelector(".sheet") : document.getElementById("toasts");
  place.querySelector(".toast[role=alert]")?.remove();
  place.append(toast);
}

async function copy(button) {
  const code = button.closest(".code").querySelector("pre");
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // The clipboard is closed to pages served over plain HTTP, so the text is left selected.
    getSelection().selectAllChildren(code);
    if (!document.execCommand("copy")) return;
  }
  const status = button.parentElement.querySelector("[role=status]");
  status.textContent = button.dataset.copy;
  button.classList.add("copied");
  setTimeout(() => {
    status.textContent = "";
    button.classList.remove("copied");
  }, 2000);
}

document.addEventListener("click", (event) => {
  const { target } = event;
  closeMenus(target);
  target.closest("[data-dismiss]")?.closest(".toast").remove();
  if (target.closest("[data-copy]")) copy(target.closest("[data-copy]"));
  if (target.closest("dialog [data-close]")) {
    event.preventDefault();
    dialog.close();
  }
});

// The server acts once on each form that it has drawn. A double click's second half may land on a newer one.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.matches("[method=post]:not([role=search])")) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

document.addEventListener("focusin", (event) => {
  if (event.target.matches(":focus-visible")) closeMenus(event.target);
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (!menu) return;
  const items = [...menu.querySelectorAll(".menu-items :is(a, button)")];
  const at = items.indexOf(document.activeElement);
  if (event.key === "Escape") {
    menu.open = false;
    menu.querySelector("summary").focus();
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    items.at(event.key === "ArrowDown" ? (at + 1) % items.length : Math.max(at, 0) - 1)?.focus();
  }
});

document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target !== dialog || !dialog.childElementCount) return;
  if (!dialog.open) {
    const opener = detail.requestConfig.elt;
    dialogOpener = opener.closest(".menu")?.querySelector("summary") ?? opener;
    closeMenus(null);
    dialog.showModal();
  }
  if (!focusFirstProblem(dialog)) {
    // A field far down a dialog would scroll past what has to be read first.
    const field = dialog.querySelector("[data-read-first]")
      ? null
      : dialog.querySelector("input:not([type=hidden], [type=radio]:not(:checked)), select, textarea");
    (field ?? dialog.querySelector("#dialog-title")).focus();
  }
});

dialog.addEventListener("close", () => {
  if (dialog.open) return;
  const next = dialog.querySelector("[data-close=reload]");
  // What a dialog showed, such as a new key, does not stay in the page.
  dialog.replaceChildren();
  if (next) location.reload();
  else dialogOpener?.focus();
});

document.addEventListener("htmx:sendError", () => showFailure("offline-toast"));
document.addEventListener("htmx:responseError", () => showFailure("failure-toast"));
document.addEventListener("busy", ({ detail }) => showFailure("failure-toast", detail.message));

// htmx announces the first page with this event too. A toast with a link stays until it is dismissed.
document.addEventListener("htmx:load", () => {
  for (const toast of document.querySelectorAll(".toast.success:not([data-timed], :has(a))")) {
    toast.dataset.timed = "";
    dismissLater(toast);
  }
});

// Back must not show a page from the browser's memory: it may hold something since forgotten.
addEventListener("pageshow", (event) => event.persisted && location.reload());

focusFirstProblem(document);
