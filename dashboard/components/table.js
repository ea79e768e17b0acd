const ACTIONS = { duplicate: "content_copy", delete: "delete" };

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function action(tag, name, label, properties) {
  const node = element(tag, { title: label, ariaLabel: label, ...properties });
  node.dataset.action = name;
  return node;
}

function rowElement(row, headings) {
  const name = row.cells[0].text;
  const lead = element(
    "td",
    { className: "lead" },
    row.movable && element("span", { className: "icon grip", textContent: "drag_indicator" }),
    "checked" in row &&
      action("input", "check", `Compare ${row.id}`, { type: "checkbox", checked: row.checked }),
    row.color && element("i", { style: `background: ${row.color}` }),
  );
  const cells = row.cells.map((cell, index) =>
    element(
      "td",
      { className: headings[index][0] === ">" ? "number" : "words", title: cell.title ?? "" },
      element("span", { textContent: cell.text }),
      cell.below && element("small", { textContent: cell.below }),
    ),
  );
  const buttons = Object.entries(row.movable ? ACTIONS : {}).map(([key, icon]) =>
    action("button", key, `${key[0].toUpperCase()}${key.slice(1)} ${name}`, {
      className: "icon",
      textContent: icon,
    }),
  );
  const note = (content) =>
    element("tr", {}, element("td", { colSpan: cells.length + 2, className: "note" }, content));
  const body = element(
    "tbody",
    { tabIndex: 0, draggable: Boolean(row.movable) },
    element("tr", {}, lead, ...cells, element("td", { className: "actions" }, ...buttons)),
    row.problem && note(element("p", { className: "ll-problem", textContent: row.problem })),
    row.progress != null && note(element("div", { className: "bar", style: `--done: ${row.progress}` })),
  );
  body.dataset.id = row.id;
  return body;
}

function draw(table) {
  const { headings, rows, selected } = table.data;
  const focused = table.contains(document.activeElement) && document.activeElement.dataset.id;
  const heads = headings.map((text) =>
    element("th", {
      className: text[0] === ">" ? "number" : "words",
      textContent: text.replace(/^>/, ""),
      title: text.replace(/^>/, ""),
    }),
  );
  const bodies = rows.map((row) => rowElement(row, headings));
  const head = element("thead", {}, element("tr", {}, element("th"), ...heads, element("th")));
  table.style.setProperty("--first", `${Math.max(18, 150 / headings.length)}%`);
  table.replaceChildren(head, ...bodies);
  for (const body of bodies) {
    body.ariaCurrent = body.dataset.id === selected;
    if (body.dataset.id === focused) body.focus({ preventScroll: true });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const table = (parentElement.root ??= parentElement.appendChild(
    element("table", { className: "ll-table" }),
  ));
  const bodyOf = (event) => event.target.closest("tbody");
  const movable = () => [...table.querySelectorAll("tbody[draggable=true]")];
  const send = (action, body, more) =>
    setTriggerValue("event", { action, id: body.dataset.id, ...more });
  // A row replaced between press and release would swallow the click.
  const refresh = () => {
    const latest = JSON.stringify(table.data);
    if (latest === table.drawn || table.dragged || table.pressed) return;
    table.drawn = latest;
    draw(table);
  };
  table.data = data;
  refresh();

  table.onpointerdown = () => (table.pressed = true);
  table.onpointerup = table.onpointerleave = () => {
    table.pressed = false;
    setTimeout(refresh);
  };
  table.onclick = (event) =>
    bodyOf(event) && send(event.target.dataset.action ?? "select", bodyOf(event));
  table.onkeydown = (event) => {
    const body = event.target;
    if (body.tagName !== "TBODY") return;
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.key === "Enter") send("select", body);
    if (!step) return;
    event.preventDefault();
    if (event.altKey && body.draggable) {
      send("move", body, { to: Math.max(0, movable().indexOf(body) + step) });
    } else {
      table.tBodies[[...table.tBodies].indexOf(body) + step]?.focus();
    }
  };

  const markDrop = (target) => {
    const [from, to] = [table.dragged, target].map((body) => movable().indexOf(body));
    for (const body of table.tBodies) delete body.dataset.drop;
    if (to >= 0 && to !== from) target.dataset.drop = to < from ? "above" : "below";
  };
  table.ondragstart = (event) => {
    table.dragged = bodyOf(event);
    event.dataTransfer.setData("text/plain", table.dragged.dataset.id);
  };
  table.ondragover = (event) => {
    if (!table.dragged) return;
    event.preventDefault();
    markDrop(bodyOf(event));
  };
  table.ondrop = (event) => {
    event.preventDefault();
    const to = movable().indexOf(bodyOf(event));
    if (to >= 0) send("move", table.dragged, { to });
  };
  table.ondragend = () => {
    markDrop(null);
    table.dragged = table.pressed = null;
    refresh();
  };
}
