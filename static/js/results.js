// Ticks or clears every box in a fold of the settings, to analyse only a few of many.

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.tick) return;
  for (const box of target.closest("details").querySelectorAll('[type="checkbox"]')) {
    box.checked = target.dataset.tick === "all";
  }
});
