// Uploading works without this file. It spares the wait for a file that would be refused, and shows how much is sent.
"use strict";

document.addEventListener("change", ({ target: input }) => {
  if (!input.matches("[data-most-bytes]")) return;
  const { mostBytes, mostFiles, tooLarge, tooMany } = input.dataset;
  const kept = new DataTransfer();
  const leftOut = [];
  for (const file of input.files) {
    if (file.size > mostBytes) leftOut.push(file.name);
    else kept.items.add(file);
  }
  input.files = kept.files;
  input.setCustomValidity(kept.files.length > mostFiles ? tooMany : "");
  const problems = [leftOut.length && `${tooLarge} ${leftOut.join(", ")}`, kept.files.length > mostFiles && tooMany];
  document.getElementById("left-out").textContent = problems.filter(Boolean).join(" ");
});

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress[data-sent]");
  if (bar && detail.total) bar.value = Math.max(bar.value, detail.loaded / detail.total);
});
