// Line drawings on a grid of 20 by 20.
const paths = {
  overview: "M2.5 10.5h3.2l2.3-6 4 11 2.3-5h3.2",
  cluster:
    "M8 4.5a2 2 0 1 0 4 0 2 2 0 1 0-4 0M2.5 15a2 2 0 1 0 4 0 2 2 0 1 0-4 0" +
    "M13.5 15a2 2 0 1 0 4 0 2 2 0 1 0-4 0M9 6.5 5.5 13M11 6.5l3.5 6.5M6.5 15h7",
  nodes: "M3 4h14v5H3zM3 11h14v5H3zM6 6.5h.5M6 13.5h.5",
  queues: "M2.5 6h15v8h-15zM9.5 6v8M13.5 6v8",
  exchanges: "M2.5 10H8l4-5h5M8 10l4 5h5M15 3l2 2-2 2M15 13l2 2-2 2",
  connections: "M7.5 2.5V6M12.5 2.5V6M5 6h10v3a5 5 0 0 1-10 0zM10 14v3.5",
  channels: "M3 7h14l-3-3M17 13H3l3 3",
  consumers: "M10 3v9M6.5 8.5 10 12l3.5-3.5M3 12v4.5h14V12",
  policies:
    "M3 6h8M15 6h2M3 14h2M9 14h8M11 6a2 2 0 1 0 4 0 2 2 0 1 0-4 0" +
    "M5 14a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  shield: "M10 2.5l6.5 2.5v5c0 4-3 6.5-6.5 7.5C6.5 16.5 3.5 14 3.5 10V5z",
  users: "M7 6.5a3 3 0 1 0 6 0 3 3 0 1 0-6 0M4 17a6 5 0 0 1 12 0",
  vhosts: "M10 3l7.5 4L10 11 2.5 7zM2.5 12.5l7.5 4 7.5-4",
  definitions: "M5 2.5h6.5L15.5 6.5v11H5zM8 10h4.5M8 13.5h4.5",
  good: "M4.5 10.5l3.5 3.5 7.5-8",
  warning: "M10 3l8 13.5H2zM10 8.5v3.5M10 14.2v.1",
  danger: "M2.5 10a7.5 7.5 0 1 0 15 0 7.5 7.5 0 1 0-15 0M10 6v5M10 13.7v.1",
  close: "M5 5l10 10M15 5 5 15",
  add: "M10 4v12M4 10h12",
  menu: "M3 5h14M3 10h14M3 15h14",
};

/** @typedef {keyof typeof paths} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const path = document.createElementNS(namespace, "path");
  path.setAttribute("d", paths[name]);
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}
