// A tall drawing scrolls in its frame. It stays where it was, unless that hides the selection.
function keepInView(frame, scrolled, height) {
  frame.style.height = height;
  frame.scrollTop = scrolled;
  const chosen = frame.querySelector('[aria-pressed="true"]')?.getBoundingClientRect();
  const { top, bottom } = frame.getBoundingClientRect();
  if (chosen && (chosen.bottom < top + 30 || chosen.top > bottom - 30)) frame.scrollTop += chosen.top - top;
}

function press(root, chosen) {
  if (chosen) for (const each of root.querySelectorAll("[data-id]")) each.ariaPressed = each.dataset.id === chosen;
}

function frame(box, sides) {
  const [[left, right], [top, bottom]] = [sides.across ?? [0, 1], sides.down ?? [0, 1]];
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  box.className = "ll-on";
}

// Frames the cell under the pointer, and the part of the input that it sees.
function point(root, event) {
  root.querySelectorAll(".ll-on").forEach((marked) => marked.classList.remove("ll-on"));
  const map = event.target.closest?.("[data-cells]");
  const stage = map?.closest(".ll-stage");
  root.querySelectorAll(".ll-readout").forEach((line) => (line.textContent = line.hint ??= line.textContent));
  if (!map || event.type === "pointerleave") return;
  const { axes, values } = (map.facts ??= JSON.parse(map.dataset.cells));
  const { left, top, width, height } = map.getBoundingClientRect();
  const shares = { down: (event.clientY - top) / height, across: (event.clientX - left) / width };
  const [own, seen, words, sizes] = [{}, {}, [], []];
  let [place, steps] = [0, null];
  axes.forEach(({ word, count, spans, length, direction }, index) => {
    const way = index === axes.length - 1 ? "across" : "down";
    const cell = Math.max(0, Math.min(count - 1, Math.floor(shares[way] * count)));
    [own[way], place] = [[cell / count, (cell + 1) / count], place * count + cell];
    words.push(`${word} ${cell}`);
    if (!spans) return;
    const [first, last] = (steps = spans[cell]);
    const [from, to] = [first / length, (last + 1) / length];
    Object.assign(seen, direction === "up" ? { down: [1 - to, 1 - from] } : { [direction]: [from, to] });
    sizes.push(last - first + 1);
  });
  frame(map.lastElementChild, own);
  for (const input of steps ? stage.querySelectorAll(".ll-input") : []) {
    if (!input.matches(".ll-tokens")) frame(input.lastElementChild, seen);
    else [...input.children].slice(steps[0], steps[1] + 1).forEach((token) => token.classList.add("ll-on"));
  }
  const value = values ? `: ${values[place]}` : "";
  const extent = sizes.length > 1 ? sizes.join("×") : `${sizes} step${sizes[0] > 1 ? "s" : ""}`;
  const field = sizes.length === axes.length ? `. It sees ${extent} of the input.` : "";
  stage.querySelector(".ll-readout").textContent = `At ${words.join(", ")}${value}${field}`;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.root ??= parentElement.appendChild(document.createElement("div")));
  if (root.html !== data.html) {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.id;
    const before = root.querySelector(".ll-picture");
    const [scrolled, height] = [before?.scrollTop ?? 0, before?.style.height ?? ""];
    root.innerHTML = root.html = data.html;
    press(root, data.chosen);
    const picture = root.querySelector(".ll-picture");
    if (picture) keepInView(picture, scrolled, height);
    if (focused) root.querySelector(`[data-id="${CSS.escape(focused)}"]`)?.focus();
  } else press(root, data.chosen);
  const pick = (event) => {
    const id = event.target.closest("[data-id]")?.dataset.id;
    if (id !== undefined) setTriggerValue("event", { id });
  };
  root.onclick = pick;
  root.onpointermove = root.onpointerleave = (event) => point(root, event);
  root.onchange = ({ target }) => {
    setTriggerValue("event", { id: target.value });
    target.selectedIndex = 0;
  };
  root.onkeydown = (event) => event.key === "Enter" && pick(event);
}
