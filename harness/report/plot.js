
// A measure against its axis: a dot for each run, a dash at each median, and a line at each step.
// The scale is logarithmic, so zero and timeouts have rows of their own, below and above it.
function plot({ title, points, ticks }, onPick) {
  const shape = (tag, attributes, ...children) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  };
  const every = points.flatMap((point) => point.samples);
  const [left, row, scale] = [70, 26, 190];
  const column = Math.max(58, Math.min(130, 900 / points.length), 7.5 * Math.max(...points.map(({ name }) => name.length)));
  const steps = points.flatMap((point, place) => (point.step ? [place] : []));
  const labels = 12 + 15 * Math.min(3, steps.length);
  const top = labels + 8 + (every.includes(null) ? row : 0);
  const bottom = top + scale + (every.includes(0) ? row : 0);
  const [low, high] = [ticks[0][0], ticks.at(-1)[0]].map(Math.log);
  const x = (place) => left + column * (place + 0.5);
  const y = (value) => (value === null ? top - row : value === 0 ? bottom : top + (scale * (high - Math.log(value))) / (high - low));
  const right = left + column * points.length;
  const [width, height] = [Math.max(right + 20, 640), bottom + 44];
  const picture = shape("svg", { width, height, class: "plot", role: "group", "aria-label": title });

  const extra = [[null, "timeout"], [0, "0"]].filter(([value]) => every.includes(value));
  for (const [value, text] of [...ticks, ...extra]) {
    picture.append(
      shape("line", { x1: left, x2: right, y1: y(value), y2: y(value), class: "rule" }),
      shape("text", { x: left - 8, y: y(value) + 4, "text-anchor": "end" }, text));
  }
  steps.forEach((place, count) => {
    const [at, line] = [x(place - 0.5), 14 + 15 * (count % 3)];
    const isRight = at + 7.5 * points[place].step.length > width;
    picture.append(
      shape("line", { x1: at, x2: at, y1: line - 10, y2: bottom + 6, class: "step" }),
      shape("text", { x: at + (isRight ? -5 : 5), y: line, class: "step", "text-anchor": isRight ? "end" : "start" }, points[place].step));
  });
  points.forEach(({ name, cell, samples, value, said }, place) => {
    const spread = (run) => Math.min(column - 22, 4 * samples.length) * ((run + 0.5) / samples.length - 0.5);
    const group = shape("g", { tabindex: 0, role: "button", "aria-label": `${name}: ${said}, ${samples.length} runs` },
      shape("rect", { x: x(place - 0.5), y: labels, width: column, height: height - labels }),
      shape("line", { x1: x(place) - column / 2 + 7, x2: x(place) + column / 2 - 7, y1: y(value), y2: y(value), class: "median" }),
      ...samples.map((sample, run) => shape("circle", { cx: x(place) + spread(run), cy: y(sample), r: 3 })),
      shape("text", { x: x(place), y: bottom + 22, "text-anchor": "middle", class: "name" }, name),
      shape("text", { x: x(place), y: bottom + 37, "text-anchor": "middle" }, value === null ? "timeout" : said));
    group.onclick = () => onPick(cell);
    group.onkeydown = (event) => event.key === "Enter" && (event.preventDefault(), onPick(cell));
    picture.append(group);
  });
  return picture;
}
