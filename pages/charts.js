// A value for each generation or day, perhaps with an interval.
"use strict";

const TICK_FORMATS = {
  gain: (value) => (value === 0 ? "0" : d3.format("+")(d3.round(100 * value, 2)) + "%"),
  bytes: (value) => d3.format(".3s")(value) + "B",
  count: d3.format(","),
  seconds: (value) => d3.format(",")(d3.round(value, 2)) + " s",
};

// A redraw replaces what has the focus, so it happens only when the width has changed.
function drawAtEachWidth(box, draw) {
  let drawnAt = box.clientWidth;
  draw(drawnAt);
  new ResizeObserver(() => {
    if (box.clientWidth !== drawnAt) draw((drawnAt = box.clientWidth));
  }).observe(box);
}

function drawTrend(box, points, width) {
  const [left, right, top, bottom, height] = [62, width - 8, 20, 140, 165];
  const unit = box.dataset.unit;
  const values = points.flatMap((point) => point.interval ?? [point.value]);
  const y = d3.scale.linear().domain([Math.min(0, ...values), Math.max(0, ...values) || 0.01]).range([bottom, top]).nice(4);
  const x = d3.scale.ordinal().domain(points.map((point) => point.label)).rangePoints([left, right], 1);
  const labelsThatFit = (right - left) / (8 * points.at(-1).label.length + 14);
  const labelled = x.domain().filter((_, index) => (points.length - 1 - index) % Math.ceil(points.length / labelsThatFit) === 0);

  box.replaceChildren();
  const svg = d3.select(box).append("svg").attr({ width, height, role: "group", "aria-label": box.previousElementSibling.textContent });
  svg.append("g").attr("transform", `translate(${left},0)`).call(d3.svg.axis().scale(y).orient("left").ticks(4).tickSize(left - right).tickFormat(TICK_FORMATS[unit]));
  svg.append("g").attr("transform", `translate(0,${bottom + 4})`).call(d3.svg.axis().scale(x).tickValues(labelled).tickSize(0));
  svg.append("path").attr({ class: "trace", d: d3.svg.line().x((point) => x(point.label)).y((point) => y(point.value))(points) });

  const tell = (point) => (box.nextElementSibling.value = point.words);
  const marks = svg.selectAll(".point").data(points).enter().append("a");
  marks.attr({ class: (point) => (point.mark ? "point marked" : "point"), href: (point) => point.link || null, "aria-label": (point) => point.words });
  marks.attr("transform", (point) => `translate(${x(point.label)},0)`).on({ mouseover: tell, focus: tell, click: tell });
  marks.filter((point) => point.interval).append("line").attr({ y1: (point) => y(point.interval[0]), y2: (point) => y(point.interval[1]) });
  marks.append("circle").attr({ cy: (point) => y(point.value), r: points.length > 40 ? 2.5 : 4.5 });
  marks.append("text").attr({ y: (point) => y(point.interval?.[1] ?? point.value) - 8, "text-anchor": "middle" }).text((point) => point.mark);

  // One stop of the Tab key for the chart, and the arrow keys within it.
  const nodes = marks[0];
  marks.attr("tabindex", (_, index) => (index === points.length - 1 ? 0 : -1));
  marks.on("keydown", (_, index) => nodes[index + ({ ArrowLeft: -1, ArrowRight: 1 }[d3.event.key] ?? 0)]?.focus());
  tell(points.find((point) => point.mark === "B") ?? points.at(-1));
}

for (const box of document.querySelectorAll("[data-chart=trend]")) {
  const points = JSON.parse(box.dataset.points);
  drawAtEachWidth(box, (width) => drawTrend(box, points, width));
}
