// Each tab keeps its own drafts. A new tab starts from the latest of any.
const NAMES = ["draft", "calculator"];
const key = (name) => `layerlab-${name}`;

export default function ({ data, setTriggerValue }) {
  clearInterval(window.layerlabRestoring);
  if (data.texts === null) {
    const kept = (name) => sessionStorage.getItem(key(name)) ?? localStorage.getItem(key(name));
    const texts = Object.fromEntries(NAMES.map((name) => [name, kept(name)]));
    // Until it is heard: a change of page at this moment drops the event.
    const restore = () => setTriggerValue("event", { texts });
    window.layerlabRestoring = setInterval(restore, 1000);
    return void restore();
  }
  for (const [name, text] of Object.entries(data.texts)) {
    if (text === sessionStorage.getItem(key(name))) continue;
    sessionStorage.setItem(key(name), text);
    localStorage.setItem(key(name), text);
  }
}
