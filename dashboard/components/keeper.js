// Each tab keeps its own draft. A new tab starts from the latest of any.
const KEY = "layerlab-draft";

export default function ({ data, setTriggerValue }) {
  if (data.text === null) {
    setTriggerValue("event", { text: sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY) });
  } else if (data.text !== sessionStorage.getItem(KEY)) {
    sessionStorage.setItem(KEY, data.text);
    localStorage.setItem(KEY, data.text);
  }
}
