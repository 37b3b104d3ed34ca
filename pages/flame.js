// A flame graph. With two profiles, a frame's width is the mean of its shares, so that callees fit under their caller.
"use strict";

const FRAME_HEIGHT = 22;
const LEAST_PIXELS = 2;
const LEAST_PIXELS_FOR_NAME = 30;

class FlameGraph {
  constructor(figure) {
    this.hasBoth = "hasBoth" in figure.dataset;
    this.box = figure.querySelector(".flame");
    this.detail = figure.querySelector("output.frame");
    this.found = figure.querySelector("output.found");
    this.zoomOut = figure.querySelector(".tools button");
    this.root = this.zoomed = JSON.parse(figure.dataset.frames);
    this.frames = d3.layout.hierarchy().children((frame) => frame.callees).sort(null).value(null)(this.root);
    // Unlike in d3's partition, a caller has a width of its own, and callees leave a gap.
    this.root.left = 0;
    for (const frame of this.frames) {
      frame.width = (frame.a + frame.b) / 2;
      let left = frame.left;
      for (const callee of frame.callees) {
        callee.left = left;
        left += (callee.a + callee.b) / 2;
      }
    }
    figure.querySelector("input").oninput = (event) => this.search(event.target.value);
    this.zoomOut.onclick = () => this.zoomTo(this.root);
    drawAtEachWidth(this.box, () => this.draw());
  }

  describe(frame) {
    const share = d3.format(".2%");
    return this.hasBoth ? `${frame.name}: ${share(frame.a)} in A, ${share(frame.b)} in B` : `${frame.name}: ${share(frame.a)}`;
  }

  colour(frame) {
    const change = Math.abs(frame.b - frame.a) / (frame.a + frame.b);
    return change > 0 ? `color-mix(in srgb, var(--${frame.b > frame.a ? "heated" : "cooled"}) ${Math.round(60 * Math.sqrt(change))}%, var(--line))` : null;
  }

  // The zoomed frame's callers, and all below it that is wide enough to see.
  visibleFrames() {
    const visible = [];
    for (let caller = this.zoomed.parent; caller; caller = caller.parent) visible.unshift(caller);
    const add = (frame) => {
      visible.push(frame);
      for (const callee of frame.callees) {
        if ((callee.width / this.zoomed.width) * this.box.clientWidth >= LEAST_PIXELS || callee.hasMatch) add(callee);
      }
    };
    add(this.zoomed);
    return visible;
  }

  draw() {
    this.visible = this.visibleFrames();
    const x = d3.scale.linear().domain([this.zoomed.left, this.zoomed.left + this.zoomed.width]).range([0, 100]).clamp(true);
    const tell = (frame) => (this.detail.value = this.describe(frame));
    this.box.replaceChildren();
    this.box.style.height = `${FRAME_HEIGHT * (1 + d3.max(this.visible, (frame) => frame.depth))}px`;
    this.zoomOut.disabled = this.zoomed === this.root;
    d3.select(this.box).selectAll("button").data(this.visible).enter().append("button")
      .text((frame) => (frame.width / this.zoomed.width) * this.box.clientWidth >= LEAST_PIXELS_FOR_NAME ? frame.name : "")
      .classed("match", (frame) => frame.matches)
      .attr({ type: "button", tabindex: (frame) => (frame === this.zoomed ? 0 : -1), "aria-label": (frame) => this.describe(frame) })
      .style({
        left: (frame) => `${x(frame.left)}%`,
        width: (frame) => `max(1px, ${x(frame.left + frame.width) - x(frame.left)}%)`,
        top: (frame) => `${FRAME_HEIGHT * frame.depth}px`,
        background: (frame) => this.colour(frame),
      })
      .on({ mouseover: tell, focus: tell, click: (frame) => this.zoomTo(frame), keydown: (frame) => this.move(frame, d3.event) });
  }

  focus(frame) {
    this.box.children[this.visible.indexOf(frame)]?.focus();
  }

  zoomTo(frame) {
    this.zoomed = frame;
    this.draw();
    this.focus(frame);
  }

  move(frame, event) {
    if (event.key === "Escape") return this.zoomTo(this.root);
    const row = this.visible.filter((other) => other.depth === frame.depth);
    const target = {
      ArrowUp: frame.parent,
      ArrowDown: this.visible.find((other) => other.parent === frame),
      ArrowLeft: row[row.indexOf(frame) - 1],
      ArrowRight: row[row.indexOf(frame) + 1],
    };
    if (!(event.key in target)) return;
    event.preventDefault();
    this.focus(target[event.key]);
  }

  search(typed) {
    const words = typed.trim().toLowerCase();
    // A match under another is counted once.
    const mark = (frame) => {
      frame.matches = words !== "" && frame !== this.root && frame.name.toLowerCase().includes(words);
      const below = frame.callees.map(mark);
      frame.hasMatch = frame.matches || frame.callees.some((callee) => callee.hasMatch);
      return frame.matches ? frame : { a: d3.sum(below, (each) => each.a), b: d3.sum(below, (each) => each.b) };
    };
    const { a, b } = mark(this.root);
    this.box.classList.toggle("searching", words !== "");
    this.found.value = words === "" ? "" : this.root.hasMatch ? this.describe({ name: "Matches", a, b }) : "No function matches";
    this.draw();
  }
}

for (const figure of document.querySelectorAll("[data-chart=flame]")) new FlameGraph(figure);
