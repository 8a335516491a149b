// Live line charts of the API's `samples`, drawn by Chart.js.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { Feed } from "../core/feed.js";
import * as format from "../core/format.js";
import { preference, preferenceChanges, setPreference } from "../core/preferences.js";
import { options } from "./fields.js";
import { card } from "./layout.js";

/**
 * @template Data
 * @typedef {object} Series
 * @property {string} label
 * @property {(data: Data) => Api.Details | undefined} details
 * @property {(data: Data) => number | undefined} [level] Its present value, unless it is a rate.
 */

/** @typedef {import("chart.js").Chart<"line", {x: number, y: number}[]>} LineChart */

/** @type {Record<string, {label: string, stepSeconds: number}>} By length in seconds. */
const spans = {
  60: { label: "Last minute", stepSeconds: 5 },
  600: { label: "Last ten minutes", stepSeconds: 5 },
  3600: { label: "Last hour", stepSeconds: 60 },
};

function chosenSpan() {
  const seconds = preference("chartSeconds") in spans ? Number(preference("chartSeconds")) : 60;
  return { seconds, ...spans[seconds] };
}

/**
 * A resource with the history that charts need.
 * @param {AbortSignal} lifetime
 * @param {string[]} path
 * @param {("lengths" | "msg_rates" | "data_rates")[]} histories
 * @returns {Feed<any>}
 */
export function historyFeed(lifetime, path, histories) {
  const feed = new Feed(lifetime, (signal) => {
    const { seconds, stepSeconds } = chosenSpan();
    // One step more than is shown, since a rate takes two samples.
    const query = histories.flatMap((name) => [
      [`${name}_age`, seconds + stepSeconds],
      [`${name}_incr`, stepSeconds],
    ]);
    return get(path, signal, Object.fromEntries(query));
  });
  preferenceChanges.addEventListener("chartSeconds", () => feed.refresh(), { signal: lifetime });
  return feed;
}

export function spanChooser() {
  const labels = Object.entries(spans).map(([seconds, { label }]) => [seconds, label]);
  const select = h(
    "select",
    { "aria-label": "Time span of the charts" },
    options(Object.fromEntries(labels), String(chosenSpan().seconds)),
  );
  select.onchange = () => setPreference("chartSeconds", select.value);
  return select;
}

/** @param {Api.Details | undefined} details */
function levels(details) {
  return (details?.samples ?? [])
    .map(({ timestamp, sample }) => ({ x: timestamp, y: sample }))
    .reverse();
}

/** @param {Api.Details | undefined} details Of a counter, which falls when a node restarts. */
function slopes(details) {
  const totals = levels(details);
  return totals
    .slice(1)
    .map(({ x, y }, before) => ({
      x,
      y: Math.max(0, ((y - totals[before].y) * 1000) / (x - totals[before].x)),
    }));
}

const measures = {
  level: { points: levels, text: format.count, tick: format.compact },
  rate: { points: slopes, text: format.rate, tick: format.compact },
  bandwidth: { points: slopes, text: format.bandwidth, tick: format.bytes },
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {string[]} labels
 * @param {(typeof measures)[keyof typeof measures]} measure
 * @returns {LineChart}
 */
function makeChart(canvas, labels, { text, tick }) {
  // Colours are read from the style sheet at each drawing, so they follow the theme.
  const ink = () => getComputedStyle(canvas).color;
  const rule = () => getComputedStyle(canvas).borderColor;
  const font = { family: getComputedStyle(document.body).fontFamily, size: 11 };
  return new Chart(canvas, {
    type: "line",
    data: {
      datasets: labels.map((label) => ({
        label,
        data: [],
        borderWidth: 2,
        pointRadius: 0,
        cubicInterpolationMode: "monotone",
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: {
          type: "linear",
          grid: { display: false, drawBorder: false },
          ticks: {
            color: ink,
            font,
            count: 5,
            maxRotation: 0,
            align: "inner",
            callback: (x) => format.timeOfDay(Number(x)),
          },
        },
        y: {
          beginAtZero: true,
          suggestedMax: 4,
          grid: { color: rule, drawBorder: false, drawTicks: false },
          ticks: {
            color: ink,
            font,
            padding: 8,
            maxTicksLimit: 5,
            precision: 0,
            callback: (y) => tick(Number(y)),
          },
        },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          callbacks: {
            title: ([item]) => format.timeOfDay(item.parsed.x),
            label: (item) => ` ${item.dataset.label}: ${text(item.parsed.y)}`,
          },
        },
      },
    },
  });
}

/**
 * @param {LineChart} chart
 * @param {{x: number, y: number}[][]} lines
 * @param {Element} legend
 */
function draw(chart, lines, legend) {
  const swatches = legend.querySelectorAll(".swatch");
  chart.data.datasets.forEach((dataset, index) => {
    const { color } = getComputedStyle(swatches[index]);
    Object.assign(dataset, { data: lines[index], borderColor: color, backgroundColor: color });
  });
  // By the broker's clock, which the browser's may not agree with.
  const max = Math.max(...lines.map((line) => line.at(-1)?.x ?? 0)) || Date.now();
  Object.assign(chart.options.scales?.x ?? {}, { min: max - chosenSpan().seconds * 1000, max });
  chart.update();
}

/**
 * The legend gives each series' present value as text, for those who cannot see the lines.
 * @template Data
 * @param {Feed<Data>} feed
 * @param {string} title
 * @param {keyof typeof measures} kind
 * @param {Series<Data>[]} series
 */
export function chartCard(feed, title, kind, series) {
  const measure = measures[kind];
  const legend = feed.view((data) =>
    h(
      "dl",
      { class: "legend" },
      series.map(({ label, details, level }) =>
        h(
          "div",
          {},
          h("dt", {}, h("span", { class: "swatch" }), label),
          h("dd", {}, measure.text(level ? level(data) : (details(data)?.rate ?? 0))),
        ),
      ),
    ),
  );
  const canvas = h("canvas", { role: "img", "aria-label": `Chart: ${title}` });
  /** @type {LineChart | undefined} */
  let chart;
  const redraw = () => {
    const { data } = feed;
    if (data === undefined) return;
    chart =
      chart ??
      makeChart(
        canvas,
        series.map(({ label }) => label),
        measure,
      );
    draw(
      chart,
      series.map(({ details }) => measure.points(details(data))),
      legend,
    );
  };
  const whileOpen = { signal: feed.lifetime };
  feed.onData(redraw);
  preferenceChanges.addEventListener("theme", redraw, whileOpen);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw, whileOpen);
  feed.lifetime.addEventListener("abort", () => chart?.destroy());
  return card(title, legend, h("div", { class: "chart" }, canvas));
}

/**
 * @param {Feed<{message_stats?: Api.MessageStats}>} feed
 * @param {Record<string, string>} labels By the counter's name.
 */
export function ratesCard(
  feed,
  labels = {
    publish: "Published",
    deliver_get: "Delivered",
    ack: "Acknowledged",
    redeliver: "Redelivered",
  },
) {
  return chartCard(
    feed,
    "Message rates",
    "rate",
    Object.entries(labels).map(([name, label]) => ({
      label,
      details: (data) => data.message_stats?.[`${name}_details`],
    })),
  );
}

/**
 * @template Data
 * @param {Feed<Data>} feed
 * @param {(data: Data) => Api.Depths | undefined} depths
 */
export function depthCard(feed, depths) {
  return chartCard(feed, "Queued messages", "level", [
    {
      label: "Ready",
      details: (data) => depths(data)?.messages_ready_details,
      level: (data) => depths(data)?.messages_ready,
    },
    {
      label: "Unacknowledged",
      details: (data) => depths(data)?.messages_unacknowledged_details,
      level: (data) => depths(data)?.messages_unacknowledged,
    },
  ]);
}
