for (const holder of document.querySelectorAll("[data-chart]")) {
  holder.append(charts[holder.dataset.chart](JSON.parse(holder.dataset.values)));
}
