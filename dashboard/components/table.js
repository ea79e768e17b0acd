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
  const cells = row.cells.map((cell, index) => {
    const node = element(
      "td",
      { className: headings[index][0] === ">" ? "number" : "words", title: cell.title ?? "" },
      element("span", { textContent: cell.text }),
      cell.below && element("small", { textContent: cell.below }),
      cell.change && element("small", { className: "ll-change", textContent: cell.change }),
    );
    if (cell.opens) node.dataset.opens = cell.opens;
    return node;
  });
  if (row.depth) cells[0].style.paddingLeft = `${0.45 + 0.9 * row.depth}rem`;
  if (row.unfolded != null) {
    const label = `${row.unfolded ? "Fold" : "Unfold"} ${row.id}`;
    const textContent = row.unfolded ? "keyboard_arrow_up" : "keyboard_arrow_down";
    cells[0].firstChild.append(action("button", "fold", label, { className: "icon", textContent }));
  }
  const repairs = (row.repairs ?? []).map((textContent, value) =>
    action("button", "repair", textContent, { className: "ll-chip", textContent, value }),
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
    repairs.length && note(element("div", { className: "ll-chips" }, ...repairs)),
    row.detail && note(element("div", { innerHTML: row.detail })),
    row.progress != null && note(element("div", { className: "bar", style: `--done: ${row.progress}` })),
  );
  body.dataset.id = row.id;
  return body;
}

function draw(table) {
  const { headings, rows, selected, sort } = table.data;
  const focused = table.contains(document.activeElement) && document.activeElement.dataset.id;
  const heads = headings.map((text) =>
    element("th", {
      className: text[0] === ">" ? "number" : "words",
      textContent: text.replace(/^>/, ""),
      title: text.replace(/^>/, ""),
    }),
  );
  for (const [index, head] of sort ? heads.entries() : []) {
    if (index === sort[0]) head.ariaSort = sort[1] ? "descending" : "ascending";
    head.replaceChildren(action("button", "sort", `Sort by ${head.title}`, { textContent: head.title, value: index }));
  }
  // A row that has not changed keeps its element, so that a long list redraws quickly.
  const before = table.bodies ?? new Map();
  const texts = rows.map((row) => JSON.stringify([row, headings]));
  const bodies = rows.map((row, index) => before.get(texts[index]) ?? rowElement(row, headings));
  table.bodies = new Map(texts.map((text, index) => [text, bodies[index]]));
  const head = element("thead", {}, element("tr", {}, element("th"), ...heads, element("th")));
  table.style.setProperty("--first", `${Math.max(18, 150 / headings.length)}%`);
  const wanted = new Set(bodies);
  for (const child of [...table.children]) if (!wanted.has(child)) child.remove();
  table.prepend(head);
  bodies.forEach((body, index) => {
    if (table.children[index + 1] !== body) table.children[index].after(body);
    body.ariaCurrent = body.dataset.id === selected;
    if (body.dataset.id === focused) body.focus({ preventScroll: true });
  });
  const flagged = rows.findIndex((row) => row.problem);
  const subject = `${selected} ${rows[flagged]?.problem}`;
  if (subject !== table.subject) {
    const isNew = flagged >= 0 && table.selected === selected;
    reveal(table.parentElement, isNew ? bodies[flagged] : table.querySelector("[aria-current=true]"));
  }
  Object.assign(table, { subject, selected });
}

// Scrolls the list alone. scrollIntoView would move the page too.
function reveal(frame, body) {
  if (!body) return;
  const [outer, inner] = [frame, body].map((node) => node.getBoundingClientRect());
  if (inner.top < outer.top + 30 || inner.bottom > outer.bottom) {
    frame.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const table = (parentElement.root ??= parentElement
    .appendChild(element("div", { className: "ll-frame" }))
    .appendChild(element("table", { className: "ll-table" })));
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
  table.onclick = (event) => {
    const { target } = event;
    if (target.dataset.action === "sort") setTriggerValue("event", { action: "sort", index: Number(target.value) });
    if (!bodyOf(event) || target.closest(".ll-formulas")) return;
    const more = { opens: target.closest("[data-opens]")?.dataset.opens, index: Number(target.value) || 0 };
    send(target.dataset.action ?? "select", bodyOf(event), more);
  };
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
