// Sorts the tables and lists the trials; explorer.py describes the data.
// Text enters the page only through `element`, as text nodes, so no reply can become markup.
"use strict";

const CARDS_A_PAGE = 20;
const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");
const data = JSON.parse(byId("data").textContent);
const value = (column, trial) => column.values[column.codes[trial]];
const label = (name, trial) => value(data.columns[name], trial);
const spaced = (name) => name.replaceAll("_", " ");
const flags = new Map(data?.flags.map(([name, trials]) => [name, new Set(trials)]));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// Tables

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const numeric = header.classList.contains("number");
  const compare = numeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  const rows = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: numeric ? cell.dataset.value : cell.textContent };
  });
  const missing = ({ key }) => key === undefined;
  rows.sort((a, b) => missing(a) - missing(b) || sign * compare(a.key, b.key) || 0);
  body.replaceChildren();
  for (const { row } of rows) body.append(row);
}

for (const button of document.querySelectorAll(".sortable th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}

// Choosing trials. The address holds the choice, so Back works and a link can name it.

const controls = new Map();
let cards = [];
let first = 0;

function addControl(name, title, control) {
  control.id = `filter-${name}`;
  controls.set(name, control);
  byId("filters").append(element("div", {}, element("label", { htmlFor: control.id }, title), control));
}

function addMenu(name, title, options) {
  const menu = element("select", {}, new Option("all", ""));
  for (const [key, text] of options) menu.append(new Option(text, key));
  addControl(name, title, menu);
  menu.parentElement.hidden = options.length < 2 && name !== "section";
}

function addControls() {
  if (data.sections.length) addMenu("section", "section", data.sections.map(({ name, title }) => [name, title]));
  for (const name of data.filters) {
    addMenu(name, spaced(name), data.columns[name].values.filter(Boolean).map((text) => [text, text]));
  }
  addMenu("show", "show", [...flags.keys()].map((name) => [name, name]));
  addControl("search", "search", element("input", { type: "search" }));
}

const chosen = (name) => controls.get(name)?.value ?? "";

/** A test of whether a trial's item or texts hold `words`. Each distinct text is searched once. */
function searcher(words) {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const item = data.columns[data.item];
  const items = { codes: item.codes, values: data.items.map((parts, n) => [item.values[n], ...parts].join("\n")) };
  const found = [items, data.columns.status, ...Object.values(data.texts)].map(({ codes, values }) => ({
    codes,
    values: values.map((text) => pattern.test(text ?? "")),
  }));
  return (trial) => found.some((column) => value(column, trial));
}

/** The trials of each card that the controls choose. A flag or a search match in one panel keeps the whole card. */
function chooseCards(section) {
  const rules = (section?.select ?? []).map(([name, codes]) => [data.columns[name].codes, new Set(codes)]);
  const filters = data.filters.filter(chosen).map((name) => [name, chosen(name)]);
  const flagged = flags.get(chosen("show"));
  const matches = chosen("search").trim() && searcher(chosen("search").trim());
  const found = [];
  for (let card = 0; card + 1 < data.starts.length; card++) {
    if (!filters.every(([name, text]) => label(name, data.starts[card]) === text)) continue;
    const trials = [];
    for (let trial = data.starts[card]; trial < data.starts[card + 1]; trial++) {
      if (rules.every(([codes, wanted]) => wanted.has(codes[trial]))) trials.push(trial);
    }
    if (flagged && !trials.some((trial) => flagged.has(trial))) continue;
    if (trials.length && (!matches || trials.some(matches))) found.push(trials);
  }
  return found;
}

function update(page = 1) {
  const section = data.sections.find(({ name }) => name === chosen("section"));
  document.querySelector("#replies h2").textContent = section ? `${data.title}: ${section.title}` : data.title;
  Object.assign(byId("about"), { hidden: !section, href: `#section-${section?.name ?? ""}` });
  cards = chooseCards(section);
  showPage(Math.max(0, Math.min(page, Math.ceil(cards.length / CARDS_A_PAGE)) - 1) * CARDS_A_PAGE);
}

// Showing them

/** Runs of neighbours with the same key. */
function runs(items, key) {
  const found = [];
  items.forEach((item, n) => (n && key(item) === key(items[n - 1]) ? found.at(-1).push(item) : found.push([item])));
  return found;
}

const named = (names, trial) =>
  names.filter((name) => label(name, trial)).map((name) => `${spaced(name)}: ${label(name, trial)}`).join(" · ");

function showTrial(trial) {
  const [reply, reasoning, error] = ["reply", "reasoning", "error"].map((name) =>
    data.texts[name] ? value(data.texts[name], trial) : "",
  );
  const text = (words) => words && element("div", { className: "text" }, words);
  const note = (words) => words && element("p", { className: "note" }, words);
  const status = label("status", trial);
  return element(
    "div",
    { className: "trial" },
    element("p", {}, element("strong", {}, status === "ok" ? label("answer", trial) : `no answer (${status})`)),
    note(named(data.details, trial)),
    reasoning && element("details", {}, element("summary", {}, label("reasoning_title", trial)), text(reasoning)),
    reply === null ? note(`The text is left out of this page; ${data.file} has it.`) : text(reply),
    note(error),
  );
}

function showCard(trials) {
  const has = (name) => trials.some((trial) => flags.get(name).has(trial));
  const marks = data.badges.flatMap(([name, ...words]) => words[has(name) ? 0 : 1] || []);
  const varied = data.filters.filter((name) => name === "model" || data.columns[name].values.length > 1);
  const panels = runs(trials, (trial) => named(data.across, trial)).map((panel) =>
    element(
      "div",
      { className: "panel" },
      data.across.length && element("h5", {}, named(data.across, panel[0])),
      ...panel.map(showTrial),
    ),
  );
  const badges = marks.map((name) => element("span", { className: "flag" }, name));
  return element(
    "div",
    { className: "card" },
    element("h4", {}, named(varied, trials[0]), ...badges),
    element("div", { className: "panels" }, ...panels),
  );
}

function showPage(start) {
  first = start;
  const item = data.columns[data.item];
  const itemOf = (card) => item.codes[card[0]];
  const page = cards.slice(first, first + CARDS_A_PAGE);
  const articles = runs(page, itemOf).map((group) => {
    const [title, text] = data.items[itemOf(group[0])];
    const id = named([data.item], group[0][0]);
    const titled = title && title !== label(data.item, group[0][0]);
    return element(
      "article",
      {},
      titled ? element("h3", {}, `${title} `, element("span", { className: "note" }, id)) : element("h3", {}, id),
      text && element("p", { className: "text" }, text),
      ...group.map(showCard),
    );
  });
  byId("cards").replaceChildren(...articles);
  const items = new Set(cards.map(itemOf)).size;
  byId("count").textContent = cards.length
    ? `Cards ${count(first + 1)} to ${count(first + page.length)} of ${count(cards.length)}, ` +
      `on ${count(items)} ${data.item}${items > 1 ? "s" : ""}.`
    : "Nothing matches these choices.";
  byId("pager").hidden = cards.length <= CARDS_A_PAGE;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + CARDS_A_PAGE >= cards.length;
}

// Moving about

function goToReplies() {
  document.querySelector("#replies h2").focus({ preventScroll: true });
  byId("replies").scrollIntoView();
}

/** Set the controls from an address's query, and say what of it this page does not have. */
function followQuery(query) {
  const given = new URLSearchParams(query);
  const unknown = [...given].filter(([name, text]) => {
    const options = controls.get(name)?.options;
    return name !== "page" && !(controls.has(name) && (!options || [...options].some((o) => o.value === text)));
  });
  for (const [name, control] of controls) {
    control.value = given.get(name) ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  byId("unknown").hidden = !unknown.length;
  byId("unknown").textContent =
    `This page has no ${unknown.map(([name, text]) => `${name} "${text}"`).join(" or ")}, so that choice is left out.`;
  update(Math.floor(Number(given.get("page"))) || 1);
}

function followAddress() {
  const [place, query] = location.hash.slice(1).split("?");
  // After Back or Forward, focus returns to the link that was followed from there.
  const left = document.links[history.state?.link];
  if (place === "replies") followQuery(query);
  if (left) {
    left.focus();
  } else if (place === "replies") {
    goToReplies();
  } else if (place.startsWith("section-") && byId(place)) {
    byId(place).open = true;
    byId(place).querySelector("summary").focus({ preventScroll: true });
    byId(place).scrollIntoView();
  }
}

function writeAddress() {
  const choices = [...controls.keys()].filter(chosen).map((name) => [name, chosen(name)]);
  if (first) choices.push(["page", first / CARDS_A_PAGE + 1]);
  byId("unknown").hidden = true;
  history.replaceState(null, "", `#replies?${new URLSearchParams(choices)}`);
}

function startListing() {
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("filters").addEventListener("input", () => {
    update();
    writeAddress();
  });
  for (const [id, step] of [["previous", -CARDS_A_PAGE], ["next", CARDS_A_PAGE]]) {
    byId(id).addEventListener("click", () => {
      showPage(first + step);
      writeAddress();
      goToReplies();
    });
  }
  addEventListener("hashchange", followAddress);
  addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link) return;
    // A link to the present address raises no hashchange.
    const stays = link.hash === location.hash;
    history.replaceState(stays ? null : { link: [...document.links].indexOf(link) }, "");
    if (stays) followAddress();
  });

  addControls();
  update();
  followAddress();
}

if (data) startListing(); // An audit has no trials.
