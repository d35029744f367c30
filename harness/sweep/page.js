"use strict";
const reports = [...document.querySelectorAll("article")];
const filter = document.getElementById("text");

filter.form.addEventListener("submit", (event) => event.preventDefault());
filter.addEventListener("input", () => {
  const words = filter.value.toLowerCase().split(/\s+/);
  for (const report of reports) {
    const text = report.textContent.toLowerCase();
    report.hidden = !words.every((word) => text.includes(word));
  }
  for (const section of document.querySelectorAll("section")) {
    section.hidden = !section.querySelector("article:not([hidden])");
  }
  const shown = reports.filter((report) => !report.hidden).length;
  document.getElementById("count").value = filter.value ? `${shown} of ${reports.length} reports` : "";
});

for (const button of document.querySelectorAll("article button")) {
  button.addEventListener("click", async () => {
    const comment = button.parentElement.querySelector("pre");
    try {
      await navigator.clipboard.writeText(comment.textContent);
      button.textContent = "Copied";
    } catch {
      // A page that is served over plain http has no clipboard.
      comment.parentElement.open = true;
      getSelection().selectAllChildren(comment);
      button.textContent = "Press Ctrl+C";
    }
  });
}
