// Charts for the report and the workbench. Values reach the page as text nodes only.
"use strict";

const charts = (() => {
  const NAMES = { merge: "merged", notify: "to review", cut: "cut", near: "near miss", settled: "settled" };
  const colour = (action) => `var(--${Object.hasOwn(NAMES, action) ? action : "other"})`;
  const nameOf = (action) => (Object.hasOwn(NAMES, action) ? NAMES[action] : action);
  const count = d3.format(",");
  const short = d3.format(",.2~f");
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

  function legend(counts) {
    const holder = d3.create("div").attr("class", "legend");
    const totals = d3.rollups(counts, (same) => d3.sum(same, (one) => one.count), (one) => one.action);
    const items = holder.selectAll("span").data(totals).join("span");
    items.append("i").style("background", ([action]) => colour(action));
    items.append("span").text(([action, total]) => `${count(total)} ${nameOf(action)}`);
    return holder.node();
  }

  /** A histogram of `counts` (score, action, count), with a line at each threshold. */
  function scores({ counts, thresholds }, height = 190) {
    const [low, high] = d3.extent([...counts.map((one) => one.score), ...thresholds.map((one) => one.at)]);
    const holder = fitted("chart", (width) => {
      const step = Math.max(d3.tickStep(low, Math.max(high, low + 10), width / 16), high - low > 20 ? 1 : 0.1);
      const start = (score) => Math.floor(score / step + 1e-9) * step;
      // A threshold is an edge too, so that no bar crosses one. Scores are counted by tenths.
      const cuts = thresholds.map((one) => Math.floor(one.at * 10 + 1e-6) / 10);
      const steps = d3.range(start(low), high + 2 * step, step).filter((edge) => cuts.every((cut) => Math.abs(edge - cut) > step / 3));
      const edges = d3.sort(new Set([start(low) - step, ...steps, ...cuts, start(high) + 2 * step]));
      const bars = d3.flatRollup(counts, (same) => d3.sum(same, (one) => one.count), (one) => d3.bisectRight(edges, one.score + 1e-6), (one) => one.action)
        .map(([edge, action, pairs]) => ({ from: edges[edge - 1], to: edges[edge], action, pairs }))
        .sort((one, other) => d3.ascending(one.action, other.action));
      const plot = Plot.plot({
        ariaLabel: "Pairs by score", width, height, style, marginTop: 30, marginBottom: 24, marginRight: 12,
        // The last bar needs room beyond its score, but no tick may name a score that cannot be.
        x: { label: null, domain: [start(low) - step, start(high) + 2 * step], ticks: d3.ticks(start(low) - step, high, width / 90) },
        // A square root keeps the few pairs near a threshold visible beside the many exact ones.
        y: { label: null, type: "sqrt", grid: true, ticks: 3, tickFormat: wholeTicks, tickSize: 0 },
        marks: [
          Plot.rectY(bars, {
            x1: "from", x2: "to", y: "pairs", fill: (bar) => colour(bar.action), insetRight: 1,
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
      return [plot, legend(counts)];
    });
    holder.style.minHeight = `${height + 18}px`;
    return holder;
  }

  /** Labelled bars, one under another: `rows` of label, value and the text to show. */
  function bars(rows) {
    return fitted("chart", (width) => [Plot.plot({
      ariaLabel: rows.map((row) => `${row.label}: ${row.text}`).join(", "),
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
    // Repelling alone first untangles the links; keeping records apart then makes room for labels.
    d3.forceSimulation(nodes)
      .force("link", d3.forceLink(links).distance(60))
      .force("charge", d3.forceManyBody().strength(-900))
      .force("x", d3.forceX()).force("y", d3.forceY())
      .stop().tick(120)
      .force("charge", d3.forceManyBody().strength(-260)).force("apart", d3.forceCollide(28))
      .alpha(0.5).tick(120);
    const [dx, dy] = ["x", "y"].map((axis) => d3.deviation(nodes, (node) => node[axis]));
    if (dy > dx) for (const node of nodes) [node.x, node.y] = [node.y, node.x];
    for (const [axis, size, margin] of [["x", width, 52], ["y", height, 26]]) {
      const [from, to] = d3.extent(nodes, (node) => node[axis]);
      const stretch = Math.min(2.2, (size - 2 * margin) / (to - from || 1));
      for (const node of nodes) node[axis] = size / 2 + (node[axis] - (from + to) / 2) * stretch;
    }
  }

  /** Places texts where they cover neither a record nor each other. One that fits nowhere is left out. */
  function labeller(nodes, width, height) {
    const ruler = document.createElement("canvas").getContext("2d");
    ruler.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
    const taken = nodes.map(({ x, y }) => ({ x, y, across: 16, down: 16 }));
    const clashes = (box) => taken.some((one) => Math.abs(one.x - box.x) < (one.across + box.across) / 2 && Math.abs(one.y - box.y) < (one.down + box.down) / 2);
    const inside = ({ x, y, across, down }) => x >= across / 2 && x <= width - across / 2 && y >= down / 2 && y <= height - down / 2;
    return (text, spotsFor) => {
      const [across, down] = [ruler.measureText(text).width + 8, 16];
      const box = spotsFor(across).map(([x, y]) => ({ text, x, y, across, down })).find((one) => inside(one) && !clashes(one));
      if (box) taken.push(box);
      return box ? [box] : [];
    };
  }

  const along = ({ source, target }) => () => [0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78]
    .map((share) => [source.x + share * (target.x - source.x), source.y + share * (target.y - source.y)]);

  /** The spots around a record, those that face away from the middle first. */
  const around = ({ x, y }, width, height) => (across) => {
    const [aside, outwards] = [x < width / 2 ? -1 : 1, y < height / 2 ? -17 : 17];
    const shift = Math.max(across / 2 - 10, 0);
    return [[0, outwards], [aside * shift, outwards], [-aside * shift, outwards], [aside * (across / 2 + 9), 0], [0, -outwards], [aside * shift, -outwards], [-aside * (across / 2 + 9), 0]]
      .map(([dx, dy]) => [x + dx, y + dy]);
  };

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
      const dots = svg.append("g").selectAll("g").data(nodes).join("g").attr("transform", (node) => `translate(${node.x},${node.y})`);
      dots.append("circle").attr("r", few ? 7 : 5).attr("stroke", "var(--card)").attr("stroke-width", 2)
        .attr("fill", (node) => (node.index ? "var(--merge)" : "var(--ink)"))
        .append("title").text((node) => node.title);
      const place = labeller(nodes, width, height);
      const scoresOf = (chosen) => chosen.filter((link) => link.score !== null).flatMap((link) => place(short(link.score), along(link)));
      const weakest = scoresOf(links.filter((link) => link.weakest));
      const names = nodes.filter((node) => few && node.label)
        .flatMap((node) => place(node.label.length > 19 ? `${node.label.slice(0, 18)}…` : node.label, around(node, width, height)));
      const scores = [...weakest, ...scoresOf(links.filter((link) => !link.weakest && links.length <= 6))];
      svg.append("g").selectAll("rect").data(scores).join("rect").attr("rx", 8)
        .attr("x", (box) => box.x - box.across / 2).attr("y", (box) => box.y - box.down / 2).attr("width", (box) => box.across).attr("height", (box) => box.down);
      svg.append("g").attr("text-anchor", "middle").selectAll("text").data([...names, ...scores]).join("text")
        .classed("score", (box) => scores.includes(box)).attr("x", (box) => box.x).attr("y", (box) => box.y + 4).text((box) => box.text);
      return [svg.node()];
    });
    holder.style.minHeight = `${height}px`;
    return holder;
  }

  return { scores, bars, graph };
})();
