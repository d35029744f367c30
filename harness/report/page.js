"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const dialog = document.querySelector("dialog");
const SIGNS = { reproduced: "●", clean: "○", other: "◆", untestable: "?", skipped: "–" };

// Strings become text nodes, so nothing from a script can be markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child));
  return element;
}

// Draws a first batch and a button for the next, so that the page stays quick with any number of cells.
function batches(parent, items, draw, room, weight = () => 1, wrap = (button) => button) {
  let next = 0;
  const more = () => {
    const first = parent.childElementCount;
    for (let used = 0; next < items.length && used < room; next++) {
      used += weight(items[next]);
      parent.append(draw(items[next]));
    }
    if (next < items.length) {
      const button = make("button", { className: "more" }, `Show more (${items.length - next} left)`);
      const holder = parent.appendChild(wrap(button));
      button.onclick = () => {
        holder.remove();
        parent.children[more()].querySelector("button")?.focus();
      };
    }
    return first;
  };
  more();
  return parent;
}

function list(items, draw) {
  return batches(make("ul"), items, (item) => make("li", {}, ...draw(item)), 15, undefined, (b) => make("li", {}, b));
}

function open(cell) {
  const block = (title, text) => text && make("div", {}, make("h3", {}, title), make("pre", { tabIndex: 0 }, text));
  byId("title").textContent = cell.id;
  byId("details").replaceChildren(make("div", {},
    make("p", {}, make("strong", {}, cell.status), ` on ${cell.julia}`),
    make("p", {}, cell.reason),
    make("p", { className: "faint" }, cell.times),
    block("Evidence", data.texts[cell.evidence]),
    block("Run it again", cell.rerun),
    block("Packages", data.texts[cell.packages]),
    block("Machine", data.texts[cell.machine]),
  ));
  dialog.showModal();
}

function opener(index, label) {
  const cell = data.cells[index];
  const className = cell.verdict + (cell.surprise ? " surprise" : "");
  const button = make("button", { className, onclick: () => open(cell) }, `${SIGNS[cell.verdict]} ${label ?? cell.mark}`);
  button.setAttribute("aria-label", `${cell.id}: ${cell.mark}`);
  return button;
}

function gridOf(section, shown) {
  const used = (part) => [...new Set(shown.map((entry) => entry[part]))].sort((a, b) => a - b);
  const columns = used(1);
  const at = new Map(shown.map(([row, column, index]) => [`${row} ${column}`, index]));
  const drawRow = (row) => make("tr", {}, make("th", { scope: "row" }, section.rows[row]), ...columns.map((column) => {
    const index = at.get(`${row} ${column}`);
    return make("td", {}, index !== undefined && opener(index));
  }));
  const head = columns.map((column) => make("th", { scope: "col" }, section.columns[column].join("\n")));
  const body = batches(make("tbody"), used(0), drawRow, 1000, () => columns.length,
    (button) => make("tr", {}, make("td", { colSpan: 3 }, button)));
  const table = make("table", { className: "grid" }, make("thead", {}, make("tr", {}, make("th", {}, "Julia"), ...head)), body);
  return make("div", { className: "scroll" }, table);
}

function suiteOf({ cells, headings, rows }, keep) {
  const columns = cells.flatMap((index, column) => (keep(index) ? [column] : []));
  const drawStatus = (name, cell, [status, evidence]) => {
    const show = () => open({ ...cell, id: `${name}, in ${cell.id}`, status, reason: "", evidence });
    const button = make("button", { className: `testset-${status}`, onclick: show }, status);
    button.setAttribute("aria-label", `${name}, in ${cell.id}: ${status}`);
    return button;
  };
  const drawRow = ([name, row]) => make("tr", {}, make("th", { scope: "row" }, name),
    ...columns.map((column) => make("td", {}, row[column] && drawStatus(name, data.cells[cells[column]], row[column]))));
  const head = columns.map((column) => make("th", { scope: "col" }, headings[column].join("\n")));
  const body = batches(make("tbody"), rows, drawRow, 40, undefined, (button) => make("tr", {}, make("td", { colSpan: 3 }, button)));
  const table = make("table", { className: "grid suite" }, make("thead", {}, make("tr", {}, make("th", {}, "Testset"), ...head)), body);
  return columns.length > 0 && make("div", { className: "scroll" }, table);
}

function timeRow(section, [index, seconds, budget]) {
  const share = (value) => `${(100 * value) / section.longest}%`;
  const track = make("div", { className: "track" },
    make("div", { className: "bar", style: `width:${share(seconds)}` }),
    make("div", { className: "budget", style: `left:${share(budget)}` }));
  return [make("span", { className: "faint" }, `${data.cells[index].id}: ${seconds.toFixed(1)} s of ${budget} s`), track];
}

function drawOutputs({ sentence, groups }, keep) {
  const drawGroup = ([names, text]) => [make("h3", {}, names), make("pre", { tabIndex: 0 }, text)];
  return make("div", { className: "outputs" },
    make("p", {}, sentence), list(groups.filter(([, , cells]) => cells.some(keep)), drawGroup));
}

function drawChart(chart) {
  return make("figure", {},
    make("figcaption", {}, chart.title),
    make("div", { className: "scroll" }, plot(chart, (index) => open(data.cells[index]))),
    list(chart.findings, (finding) => [finding]));
}

function drawSection({ section, shown }, keep) {
  const failures = section.failures.map((group) => ({ ...group, cells: group.cells.filter(keep) }));
  const drawFailure = ({ signature, cells }) => [
    opener(cells[0], `${cells.length} ${data.cells[cells[0]].verdict}`), " ", make("code", {}, signature)];
  const isWide = section.columns.length > 3 || section.charts.length || section.outputs || section.suite.cells.length;
  return make("section", { className: isWide ? "wide" : "" },
    make("h2", {}, section.name),
    make("p", {}, `${section.sentence[0].toUpperCase()}${section.sentence.slice(1)}. `,
      section.issue && make("a", { href: section.issue, rel: "noreferrer" }, "Upstream")),
    ...section.charts.filter(({ points }) => points.some(({ cell }) => keep(cell))).map(drawChart),
    section.outputs && drawOutputs(section.outputs, keep),
    gridOf(section, shown),
    suiteOf(section.suite, keep),
    list(section.timed.filter(([index]) => keep(index)), (entry) => timeRow(section, entry)),
    list(failures.filter((group) => group.cells.length), drawFailure));
}

function drawCheck({ headline, blockers, compat, tables, notes }, keep) {
  const bullets = (items) => items.length > 0 && make("ul", { className: "bullets" }, ...items.map((item) => make("li", {}, item)));
  const drawStatus = ({ name, status, cell }) => {
    const className = `status-${status}`;
    if (cell === null) return make("span", { className }, status);
    const button = make("button", { className, onclick: () => open({ ...data.cells[cell], status }) }, status);
    button.setAttribute("aria-label", `${name}: ${status}`);
    return button;
  };
  const drawRow = (row) => make("tr", {}, make("th", { scope: "row" }, row.name), make("td", {}, drawStatus(row)),
    ...row.details.map((detail) => make("td", {}, detail)), make("td", { className: "reason" }, row.reason));
  const drawTable = ([title, head, rows]) => make("section", { className: "wide" }, make("h2", {}, title),
    make("div", { className: "scroll" }, make("table", { className: "grid check" },
      make("thead", {}, make("tr", {}, ...[...head, ""].map((text) => make("th", { scope: "col" }, text)))),
      make("tbody", {}, ...rows.filter(keep).map(drawRow)))));
  return [
    make("section", { className: "wide" }, make("h2", {}, headline), bullets(blockers),
      compat.length > 0 && make("h3", {}, "Change these lines of Project.toml"),
      compat.length > 0 && make("pre", { tabIndex: 0 }, ["[compat]", ...compat].join("\n"))),
    ...tables.map(drawTable),
    notes.length > 0 && make("section", { className: "wide" }, make("h2", {}, "Notes"), bullets(notes)),
  ];
}

function panel(title, items, draw) {
  return items.length > 0 && make("section", { className: "wide" }, make("h2", {}, title), list(items, draw));
}

function draw() {
  const words = byId("text").value.toLowerCase().split(/\s+/).filter(Boolean);
  const verdict = byId("verdict").value;
  const inTexts = words.map((word) => data.texts.map((text) => text.toLowerCase().includes(word)));
  const kept = data.cells.map((cell) => {
    if (verdict && !(verdict === "surprise" ? cell.surprise : cell.verdict === verdict)) return false;
    cell.words ??= `${cell.id} ${cell.verdict} ${cell.julia} ${cell.reason}`.toLowerCase();
    return words.every((word, place) => cell.words.includes(word) || inTexts[place][cell.packages]);
  });
  const keep = (index) => kept[index];
  const named = (index) => [opener(index), " ", make("strong", {}, data.cells[index].id), " "];
  const explained = (index) => [...named(index), data.cells[index].status, ": ", make("code", {}, data.cells[index].reason)];
  const changed = ([kind, index, summary, next]) => [
    ...named(index), `${kind}: ${summary}`, next && make("p", {}, "Next: ", make("code", {}, next))];
  const attention = data.attention.filter(keep);
  const main = document.querySelector("main");
  const keepsRow = (row) => (row.cell !== null && keep(row.cell))
    || (!verdict && words.every((word) => `${row.name} ${row.status} ${row.reason}`.toLowerCase().includes(word)));
  main.replaceChildren(...[
    ...(data.check ? drawCheck(data.check, keepsRow) : []),
    panel("Unreadable files", data.problems, (problem) => [problem]),
    panel("Bisect", data.answers, (text) => [make("pre", { className: "answer", tabIndex: 0 }, text)]),
    panel("Surprises", attention.filter((index) => data.cells[index].surprise), explained),
    panel("Untestable", attention.filter((index) => !data.cells[index].surprise), explained),
    panel("Since the previous run", (data.changes ?? []).filter((change) => keep(change[1])), changed),
  ].filter(Boolean));
  const sections = data.sections.map((section) => ({ section, shown: section.cells.filter((entry) => keep(entry[2])) }));
  batches(main, sections.filter(({ shown }) => shown.length), (entry) => drawSection(entry, keep), 1000, ({ shown }) => shown.length + 10);
  byId("count").value = `${kept.filter(Boolean).length} of ${data.cells.length} cells`;
}

function moveInGrid(event) {
  const step = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const from = event.target.closest(".grid td");
  if (!step || !from) return;
  event.preventDefault();
  const rows = from.closest("table").rows;
  let [row, column] = [from.parentElement.rowIndex, from.cellIndex];
  for (let to; (to = rows[(row += step[0])]?.cells[(column += step[1])]); ) {
    if (to.querySelector("button")) return to.querySelector("button").focus();
  }
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("text") && !dialog.open) {
    event.preventDefault();
    byId("text").focus();
  }
  moveInGrid(event);
});
const search = document.querySelector("header form");
search.oninput = draw;
search.onsubmit = (event) => event.preventDefault();
const unchanged = data.changes?.length === 0 ? " No verdict changed since the previous run." : "";
byId("tally").textContent = [data.date, data.tally].filter(Boolean).map((text) => `${text}.`).join(" ") + unchanged;
draw();
