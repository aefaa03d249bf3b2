// The browser keeps the chosen files between preview and import, and won't send one that changed.

const form = document.querySelector("#import");

form.addEventListener("htmx:afterRequest", (event) => {
  document.querySelector("#not-sent").hidden = Boolean(event.detail.successful);
});

// Enter in the title means the button below it, not the form's first.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.name !== "title") return;
  event.preventDefault();
  form.querySelector('[name="create"]').click();
});
