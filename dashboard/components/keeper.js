// Each tab keeps its own draft. A new tab starts from the latest of any.
const KEY = "layerlab-draft";

export default function ({ data, setTriggerValue }) {
  clearInterval(window.layerlabRestoring);
  if (data.text === null) {
    const text = sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
    // Until it is heard: a change of page at this moment drops the event.
    const restore = () => setTriggerValue("event", { text });
    window.layerlabRestoring = setInterval(restore, 1000);
    restore();
  } else if (data.text !== sessionStorage.getItem(KEY)) {
    sessionStorage.setItem(KEY, data.text);
    localStorage.setItem(KEY, data.text);
  }
}
