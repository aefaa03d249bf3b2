// Ticks or clears every box in a fold of the settings, to analyse only a few of many.
document.addEventListener("click", ({ target }) => {
  if (!target.dataset.tick) return;
  for (const box of target.closest("details").querySelectorAll('[type="checkbox"]')) {
    box.checked = target.dataset.tick === "all";
  }
});

// Live scores that can't be refreshed must not go on saying that they are up to date.
document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (target.id === "live-state" && !detail.successful) target.classList.add("offline");
});
