// Draws each figure as it nears the screen. Plotly is large, so only pages with one load it.

const CONFIG = { responsive: true, displayModeBar: false, showSendToCloud: false };
let loading;

function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = document.querySelector('[name="plotly-src"]').content;
    script.onload = () => resolve(window.Plotly);
    script.onerror = reject;
    document.head.append(script);
  });
  return loading;
}

function specOf(figure) {
  return JSON.parse(figure.querySelector("script").textContent);
}

async function draw(figure) {
  const { data, layout } = specOf(figure);
  // On a touch screen, dragging a plot should scroll the page.
  if (matchMedia("(pointer: coarse)").matches) layout.dragmode = false;
  const Plotly = await plotly();
  if (!figure.isConnected) return;
  await Plotly.newPlot(figure.querySelector(".plot-area"), data, layout, CONFIG);
  figure.classList.add("drawn");
}

// One at a time, with a pause, so that the first is on screen before the next is begun.
let queue = Promise.resolve();
const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));

const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { isIntersecting, target } of entries) {
      if (!isIntersecting) continue;
      nearScreen.unobserve(target);
      queue = queue.then(() => draw(target)).catch(reportError).then(painted);
    }
  },
  { rootMargin: "400px" },
);

function watch() {
  for (const figure of document.querySelectorAll(".plot:not(.watched)")) {
    const area = figure.querySelector(".plot-area");
    area.style.height = `${area.dataset.height}px`;
    figure.classList.add("watched");
    nearScreen.observe(figure);
    plotly();
  }
}

document.addEventListener("htmx:afterSwap", watch);
document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  if (target.matches?.(".js-plotly-plot")) window.Plotly.purge(target);
});
watch();

document.addEventListener("click", async (event) => {
  const button = event.target.closest(".plot [data-download]");
  if (!button) return;
  const figure = button.closest(".plot");
  const spec = specOf(figure);
  const title = figure.querySelector(".plot-title").textContent;
  const format = button.dataset.download;
  (await plotly()).downloadImage(spec, {
    format,
    filename: title.replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60),
    width: 800,
    height: Math.max(spec.layout.height, 450),
    scale: format === "png" ? 2 : 1,
  });
});
