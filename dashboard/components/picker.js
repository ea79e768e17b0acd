export default function ({ data, parentElement, setTriggerValue }) {
  const root = (parentElement.root ??= parentElement.appendChild(document.createElement("div")));
  if (root.html !== data.html) {
    const focused = root.contains(document.activeElement) && document.activeElement.dataset.id;
    root.innerHTML = root.html = data.html;
    if (focused) root.querySelector(`[data-id="${CSS.escape(focused)}"]`)?.focus();
  }
  const pick = (event) => {
    const id = event.target.closest("[data-id]")?.dataset.id;
    if (id !== undefined) setTriggerValue("event", { id });
  };
  root.onclick = pick;
  root.onkeydown = (event) => event.key === "Enter" && pick(event);
}
