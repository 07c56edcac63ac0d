// Draws each element that has a data-figure. plotly is large, so only pages with a chart load it.
const drawn = new WeakMap();
const dark = matchMedia("(prefers-color-scheme: dark)");
let loading;

dark.addEventListener("change", drawCharts);

export async function drawCharts() {
  for (const element of document.querySelectorAll("[data-figure]")) {
    await (loading ??= load("/static/plotly.min.js"));
    const version = dark.matches + element.dataset.figure;
    const before = drawn.get(element);
    if (before === version) continue;
    drawn.set(element, version);
    const { data, layout } = JSON.parse(element.dataset.figure);
    await Plotly.react(element, data, themed(layout), { displayModeBar: false, responsive: true, showTips: false });
    if (!before) element.on("plotly_click", ({ points }) => points[0].customdata && location.assign(points[0].customdata));
  }
}

function load(src) {
  return new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src, onload })));
}

function themed(layout) {
  const style = getComputedStyle(document.body);
  const colour = (name) => style.getPropertyValue(name);
  const axis = { gridcolor: colour("--line"), zerolinecolor: colour("--quiet"), automargin: true };
  return {
    ...layout,
    xaxis: { ...axis, ...layout.xaxis, zeroline: false },
    yaxis: { ...axis, ...layout.yaxis },
    font: { family: style.fontFamily, color: colour("--quiet") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 50, r: 16, t: 20, b: 44 },
    legend: { orientation: "h", y: 1.02, yanchor: "bottom" },
    hovermode: "closest",
    // On a touch screen, a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    uirevision: "kept",
  };
}
