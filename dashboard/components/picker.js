// A tall drawing scrolls in its frame. It stays where it was, unless that hides the selection.
function keepInView(frame, scrolled, height) {
  frame.style.height = height;
  frame.scrollTop = scrolled;
  const chosen = frame.querySelector('[aria-pressed="true"]')?.getBoundingClientRect();
  const { top, bottom } = frame.getBoundingClientRect();
  if (chosen && (chosen.bottom < top + 30 || chosen.top > bottom - 30)) frame.scrollTop += chosen.top - top;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.root ??= parentElement.appendChild(document.createElement("div")));
  if (root.html !== data.html) {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.id;
    const before = root.querySelector(".ll-picture");
    const [scrolled, height] = [before?.scrollTop ?? 0, before?.style.height ?? ""];
    root.innerHTML = root.html = data.html;
    const frame = root.querySelector(".ll-picture");
    if (frame) keepInView(frame, scrolled, height);
    if (focused) root.querySelector(`[data-id="${CSS.escape(focused)}"]`)?.focus();
  }
  const pick = (event) => {
    const id = event.target.closest("[data-id]")?.dataset.id;
    if (id !== undefined) setTriggerValue("event", { id });
  };
  root.onclick = pick;
  root.onchange = ({ target }) => {
    setTriggerValue("event", { id: target.value });
    target.selectedIndex = 0;
  };
  root.onkeydown = (event) => event.key === "Enter" && pick(event);
}
