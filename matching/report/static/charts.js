// Charts for the report and the workbench. Values reach the page as text nodes only.
"use strict";

const charts = (() => {
  const NAMES = { merge: "merged", notify: "to review", cut: "cut", near: "near miss" };
  const colour = (action) => `var(--${Object.hasOwn(NAMES, action) ? action : "other"})`;
  const nameOf = (action) => (Object.hasOwn(NAMES, action) ? NAMES[action] : action);
  const count = d3.format(",");
  const short = d3.format(".4~r");
  const style = { fontSize: "11px", background: "transparent", overflow: "visible" };
  const wholeTicks = (value) => (Number.isInteger(value) ? d3.format("~s")(value) : "");

  /** An element that draws itself again whenever its width changes. */
  function fitted(className, draw) {
    const holder = d3.create("div").attr("class", className).node();
    let drawn = 0;
    new ResizeObserver(() => requestAnimationFrame(() => {
      const width = holder.clientWidth;
      if (width && width !== drawn) holder.replaceChildren(...draw((drawn = width)));
    })).observe(holder);
    return holder;
  }

  function legend(actions) {
    const holder = d3.create("div").attr("class", "legend");
    const items = holder.selectAll("span").data(actions).join("span");
    items.append("i").style("background", colour);
    items.append("span").text(nameOf);
    return holder.node();
  }

  /** A histogram of `counts` (score, action, count), with a line at each threshold. */
  function scores({ counts, thresholds }, height = 190) {
    const [low, high] = d3.extent([...counts.map((one) => one.score), ...thresholds.map((one) => one.at)]);
    const holder = fitted("chart", (width) => {
      const step = Math.max(d3.tickStep(low, Math.max(high, low + 10), width / 16), high - low > 20 ? 1 : 0.1);
      const start = (score) => Math.floor(score / step + 1e-9) * step;
      const bars = d3.flatRollup(counts, (same) => d3.sum(same, (one) => one.count), (one) => start(one.score), (one) => one.action)
        .map(([from, action, pairs]) => ({ from, action, pairs }));
      const plot = Plot.plot({
        width, height, style, marginTop: 30, marginBottom: 24, marginRight: 12,
        x: { label: null, domain: [start(low) - step, start(high) + 2 * step], ticks: width / 90 },
        // A square root keeps the few pairs near a threshold visible beside the many exact ones.
        y: { label: null, type: "sqrt", grid: true, ticks: 3, tickFormat: wholeTicks, tickSize: 0 },
        marks: [
          Plot.rectY(bars, {
            x1: "from", x2: (bar) => bar.from + step, y: "pairs", fill: (bar) => colour(bar.action), insetRight: 1,
            title: (bar) => `${count(bar.pairs)} ${nameOf(bar.action)}, from ${short(bar.from)}`,
          }),
          Plot.ruleY([0], { stroke: "var(--strong-line)" }),
          Plot.ruleX(thresholds, { x: "at", stroke: "var(--ink)", strokeDasharray: "3 3", insetTop: -4 }),
          thresholds.map((one, position) => Plot.text([one], {
            x: "at", frameAnchor: "top", dy: (thresholds.length - position) % 2 ? -17 : -29, fill: "var(--ink)",
            textAnchor: one.at > low + (high - low) * 0.8 ? "end" : "start", text: () => `${one.name} ${short(one.at)}`,
          })),
        ],
      });
      return [plot, legend([...new Set(counts.map((one) => one.action))])];
    });
    holder.style.minHeight = `${height + 18}px`;
    return holder;
  }

  /** Labelled bars, one under another: `rows` of label, value and the text to show. */
  function bars(rows) {
    return fitted("chart", (width) => [Plot.plot({
      width, style, height: rows.length * 26 + 4, marginTop: 2, marginBottom: 2, marginRight: 64,
      marginLeft: 14 + 6.5 * d3.max(rows, (row) => row.label.length),
      x: { axis: null },
      y: { label: null, domain: rows.map((row) => row.label), tickSize: 0, padding: 0.3 },
      marks: [
        Plot.barX(rows, { x: "value", y: "label", fill: "var(--merge)", rx: 2 }),
        Plot.text(rows, { x: "value", y: "label", text: "text", textAnchor: "start", dx: 6, fill: "var(--ink)" }),
      ],
    })]);
  }

  function layOut(nodes, links, width, height) {
    d3.forceSimulation(nodes)
      .force("link", d3.forceLink(links).distance(60))
      .force("charge", d3.forceManyBody().strength(-260))
      .force("x", d3.forceX()).force("y", d3.forceY())
      .stop().tick(200);
    const [dx, dy] = ["x", "y"].map((axis) => d3.deviation(nodes, (node) => node[axis]));
    if (dy > dx) for (const node of nodes) [node.x, node.y] = [node.y, node.x];
    for (const [axis, size, margin] of [["x", width, 52], ["y", height, 26]]) {
      const [from, to] = d3.extent(nodes, (node) => node[axis]);
      const stretch = Math.min(2.2, (size - 2 * margin) / (to - from || 1));
      for (const node of nodes) node[axis] = size / 2 + (node[axis] - (from + to) / 2) * stretch;
    }
  }

  /** A cluster: `nodes` (label, title) and `links` (source, target, score, action, weakest). */
  function graph(cluster, { height = 220, onLink } = {}) {
    const holder = fitted("graph", (width) => {
      const { nodes, links } = structuredClone(cluster);
      layOut(nodes, links, width, height);
      const few = nodes.length <= 12;
      const svg = d3.create("svg").attr("width", width).attr("height", height).attr("role", "img")
        .attr("aria-label", `${nodes.length} records and ${links.length} links`);
      const line = (selection) => selection.append("line")
        .attr("x1", (link) => link.source.x).attr("y1", (link) => link.source.y)
        .attr("x2", (link) => link.target.x).attr("y2", (link) => link.target.y);
      const drawn = svg.append("g").selectAll("g").data(links).join("g");
      line(drawn).attr("stroke", (link) => (link.weakest ? "var(--notify)" : "var(--near)"))
        .attr("stroke-width", (link) => (link.weakest ? 3 : 1.3));
      line(drawn).attr("stroke", "transparent").attr("stroke-width", 12);
      drawn.append("title").text((link) => (link.score === null ? "a steward's merge" : `${link.rule}: ${short(link.score)}`));
      if (onLink) drawn.style("cursor", "pointer").on("click", (_, link) => onLink(link.source.index, link.target.index));
      svg.append("g").selectAll("text").data(links.filter((link) => link.score !== null && (link.weakest || links.length <= 6)))
        .join("text").attr("class", "score").attr("text-anchor", "middle").text((link) => short(link.score))
        .attr("x", (link) => (link.source.x + link.target.x) / 2).attr("y", (link) => (link.source.y + link.target.y) / 2 + 3);
      const dots = svg.append("g").selectAll("g").data(nodes).join("g").attr("transform", (node) => `translate(${node.x},${node.y})`);
      dots.append("circle").attr("r", few ? 7 : 5).attr("stroke", "var(--card)").attr("stroke-width", 2)
        .attr("fill", (node) => (node.index ? "var(--merge)" : "var(--ink)"))
        .append("title").text((node) => node.title);
      if (few) {
        dots.append("text").attr("text-anchor", "middle").attr("y", (node) => (node.y < height / 2 ? -11 : 19))
          .text(({ label }) => (label.length > 19 ? `${label.slice(0, 18)}…` : label));
      }
      return [svg.node()];
    });
    holder.style.minHeight = `${height}px`;
    return holder;
  }

  return { scores, bars, graph };
})();
