const CONFIG = {
  responsive: true,
  displaylogo: false,
  showSendToCloud: false,
  modeBarButtons: [["zoom2d", "pan2d", "resetScale2d", "toImage"]],
};

const loadPlotly = () =>
  (window.layerlabPlotly ??= new Promise((onload, onerror) => {
    const script = Object.assign(document.createElement("script"), { onload, onerror });
    script.src = "/layerlab/plotly.min.js";
    document.head.append(script);
  }));

function template(element) {
  const theme = (name) => getComputedStyle(element).getPropertyValue(`--st-${name}`).trim();
  const lines = theme("border-color");
  const axis = { gridcolor: lines, linecolor: lines, zeroline: false, automargin: true };
  return {
    layout: {
      font: { family: theme("font"), color: theme("text-color"), size: 12 },
      paper_bgcolor: theme("background-color"),
      plot_bgcolor: theme("background-color"),
      modebar: { bgcolor: "transparent", color: "#8d93a5", activecolor: theme("primary-color") },
      margin: { l: 8, r: 8, t: 34, b: 8 },
      title: { x: 0, xref: "container", y: 0.97, yanchor: "top", font: { size: 14, weight: 600 } },
      legend: { orientation: "h", x: 0, y: 0, yref: "container", yanchor: "bottom" },
      xaxis: axis,
      yaxis: axis,
    },
  };
}

function listen(root) {
  root.on("plotly_selected", (event) => {
    if (!event?.range || !root.columns) return;
    const ranges = Object.entries(event.range).map(([axis, ends]) => [root.columns[axis], ends]);
    root.report({ ranges: Object.fromEntries(ranges) });
    // The page draws the selection, the same on every chart.
    setTimeout(() => Plotly.update(root, { selectedpoints: null }, { selections: [] }));
  });
  root.on("plotly_click", ({ points: [point] }) => point.customdata && root.report({ point: point.customdata }));
  // A figure replaced during a drag would end it.
  const release = () => setTimeout(() => ((root.pressed = false), draw(root)), 50);
  root.addEventListener("pointerdown", () => {
    root.pressed = true;
    addEventListener("pointerup", release, { once: true, capture: true });
  });
}

async function draw(root) {
  await loadPlotly();
  if (!root.isConnected || root.pressed || root.drawn === root.figure) return;
  root.drawn = root.figure;
  await Plotly.react(root, JSON.parse(root.figure));
  root.dataset.draws = Number(root.dataset.draws ?? 0) + 1;
  if (root.reports && !root.listens) listen(Object.assign(root, { listens: true }));
}

export default function ({ data, parentElement, setTriggerValue }) {
  if (!data) return void setTimeout(loadPlotly, 1500);
  const root = (parentElement.root ??= parentElement.appendChild(document.createElement("div")));
  root.style.height = `${data.height}px`;
  const layout = { uirevision: "kept", ...data.layout, template: template(root) };
  const buttons = [[...(layout.dragmode ? ["select2d"] : []), ...CONFIG.modeBarButtons[0]]];
  root.figure = JSON.stringify({ data: data.traces, layout, config: { ...CONFIG, modeBarButtons: buttons } });
  Object.assign(root, { columns: data.columns, reports: data.reports, report: (event) => setTriggerValue("event", event) });
  draw(root);
  return () => {
    window.Plotly?.purge(root);
    root.drawn = root.listens = null;
  };
}
