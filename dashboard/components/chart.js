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

export default function ({ data, parentElement }) {
  if (!data) return void setTimeout(loadPlotly, 1500);
  const root = (parentElement.root ??= parentElement.appendChild(document.createElement("div")));
  root.style.height = `${data.height}px`;
  const layout = { uirevision: "kept", ...data.layout, template: template(root) };
  const figure = JSON.stringify({ data: data.traces, layout, config: CONFIG });
  if (figure !== root.figure) {
    root.figure = figure;
    loadPlotly().then(() => root.isConnected && Plotly.react(root, JSON.parse(root.figure)));
  }
  return () => window.Plotly?.purge(root);
}
