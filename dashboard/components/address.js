export default function ({ data }) {
  const isHere = location.pathname.endsWith("/calculator");
  if (isHere && location.search !== `?${data.query}`) history.replaceState(history.state, "", `?${data.query}`);
}
