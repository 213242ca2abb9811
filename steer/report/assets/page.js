// Sorts the tables and lists the trials; explorer.py describes the data.
// Text enters the page only through `element`, as text nodes, so no reply can become markup.
"use strict";

const CARDS_A_PAGE = 20;
const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");
let data;
let flags;
const value = (column, trial) => column.values[column.codes[trial]];
const label = (name, trial) => value(data.columns[name], trial);
const spaced = (name) => name.replaceAll("_", " ");
const phone = matchMedia("(max-width: 46rem)");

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

/** A phone stacks each row's cells, so each needs its column's name. */
function nameCells() {
  for (const table of phone.matches ? document.querySelectorAll(".table table") : []) {
    const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    for (const row of table.tBodies[0].rows) [...row.cells].forEach((cell, n) => (cell.dataset.name = names[n]));
  }
}

// Figures. A mark is too small for a finger, so a phone lists the marks, and a tap on a figure finds the nearest.

function addPhoneControls(figure) {
  const scroll = [...figure.querySelectorAll(".scroll")].at(-1);
  if (!scroll.matches(".narrow")) {
    const zoom = element("button", { type: "button", className: "narrow" }, "Enlarge");
    zoom.addEventListener("click", () => (zoom.textContent = scroll.classList.toggle("enlarged") ? "Fit" : "Enlarge"));
    figure.append(zoom);
  }
  const marks = [...scroll.querySelectorAll("a")];
  if (!marks.length) return;
  const links = marks.map((mark) => element("a", { href: mark.hash }, mark.title));
  const title = element("summary", {}, "Its numbers, and the replies behind each");
  const list = element("details", { className: "narrow marks" }, title, element("div", {}, ...links));
  figure.append(list);
  scroll.addEventListener("click", ({ clientX, clientY }) => {
    if (!phone.matches) return;
    const distances = marks.map((mark) => {
      const { left, right, top, bottom } = mark.getBoundingClientRect();
      return Math.hypot(Math.max(left - clientX, clientX - right, 0), (top + bottom) / 2 - clientY);
    });
    list.open = true;
    links[distances.indexOf(Math.min(...distances))].focus();
  });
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
  menu.parentElement.hidden = options.length < (data.filters.includes(name) ? 2 : 1);
}

function addControls() {
  if (data.sections.length) addMenu("section", "section", data.sections.map(({ name, title }) => [name, title]));
  for (const name of data.filters) {
    addMenu(name, spaced(name), data.columns[name].values.filter(Boolean).map((text) => [text, text]));
  }
  for (const [name, { values }] of Object.entries(data.tags)) {
    addMenu(name, spaced(name), [...new Set(values.flat())].sort().map((text) => [text, text]));
  }
  addMenu("show", "show", [...flags.keys()].map((name) => [name, name]));
  addControl("search", "search", element("input", { type: "search" }));
}

const chosen = (name) => controls.get(name)?.value ?? "";

/** A test of whether a trial's item, factors, texts or conversation hold `words`. Each distinct text is searched once. */
function searcher(words) {
  const pattern = new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
  const item = data.columns[data.item];
  const items = { codes: item.codes, values: data.items.map((parts, n) => [item.values[n], ...parts].join("\n")) };
  const found = [items, ...Object.values(data.columns), ...Object.values(data.texts)].map(({ codes, values }) => ({
    codes,
    values: values.map((text) => pattern.test(text ?? "")),
  }));
  if (data.conversations) {
    const { lines, messages, values, codes } = data.conversations;
    const inLine = lines.map((line) => pattern.test(line));
    const inMessage = messages.map(([, ...own]) => own.some((line) => inLine[line]));
    found.push({ codes, values: values.map((own) => own?.some((message) => inMessage[message])) });
  }
  return (trial) => found.some((column) => value(column, trial));
}

/** The trials of each card that the controls choose. A flag, a tag or a search match in one panel keeps the whole card. */
function chooseCards(section) {
  const rules = (section?.select ?? []).map(([name, codes]) => [data.columns[name].codes, new Set(codes)]);
  const filters = data.filters.filter(chosen).map((name) => [name, chosen(name)]);
  const tests = Object.keys(data.tags)
    .filter(chosen)
    .map((name) => [data.tags[name], chosen(name)])
    .map(([tag, text]) => (trial) => value(tag, trial).includes(text));
  const flagged = flags.get(chosen("show"));
  if (flagged) tests.push((trial) => flagged.has(trial));
  if (chosen("search").trim()) tests.push(searcher(chosen("search").trim()));
  const found = [];
  for (let card = 0; card + 1 < data.starts.length; card++) {
    if (!filters.every(([name, text]) => label(name, data.starts[card]) === text)) continue;
    const trials = [];
    for (let trial = data.starts[card]; trial < data.starts[card + 1]; trial++) {
      if (rules.every(([codes, wanted]) => wanted.has(codes[trial]))) trials.push(trial);
    }
    if (trials.length && tests.every((test) => trials.some(test))) found.push(trials);
  }
  return found;
}

function update(page = 1) {
  const section = data.sections.find(({ name }) => name === chosen("section"));
  document.querySelector("#replies h2").textContent = section ? `${data.title}: ${section.title}` : data.title;
  Object.assign(byId("about"), { hidden: !section, href: `#section-${section?.name ?? ""}` });
  byId("reset").hidden = ![...controls.keys()].some(chosen);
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

const text = (words) => words && element("div", { className: "text" }, words);
const note = (words) => words && element("p", { className: "note" }, words);
const fold = (title, words) => words && element("details", {}, element("summary", {}, title), text(words));
const textOf = (name, trial) => (data.texts[name] ? value(data.texts[name], trial) : "");

/** A trial's messages as [role, lines], its reply included. */
function messagesOf(trial) {
  const { lines, messages } = data.conversations;
  const said = (value(data.conversations, trial) ?? []).map((n) => messages[n]);
  const found = said.map(([role, ...own]) => [role, own.map((line) => lines[line])]);
  const reply = textOf("reply", trial);
  return reply && found.at(-1)?.[0] === "user" ? [...found, ["assistant", reply.split("\n")]] : found;
}

/** The whole conversation. Lines that none of the card's `baselines` has are marked, apart from the last reply. */
function showMessages(trial, baselines) {
  const messages = messagesOf(trial);
  const known = new Set(baselines.flatMap(messagesOf).flatMap(([, lines]) => lines));
  const compared = known.size > 0 && !baselines.includes(trial);
  const shown = messages.map(([role, lines], n) => {
    const isReply = role === "assistant" && n === messages.length - 1;
    const isNew = (line) => compared && !isReply && line.trim() && !known.has(line);
    const parts = lines.flatMap((line) => ["\n", isNew(line) ? element("mark", {}, line) : line]).slice(1);
    const speaker = element("b", {}, role === "assistant" ? "model" : role);
    return element("div", { className: `message ${role}` }, speaker, element("div", {}, ...parts));
  });
  const isMarked = shown.some((message) => message.querySelector("mark"));
  return isMarked ? [note(`Marked: what differs from "${named(data.across, baselines[0])}".`), ...shown] : shown;
}

function showConversation(trial, baselines) {
  if (!data.conversations) return "";
  const known = value(data.conversations, trial);
  if (!known) return note("The conversation is left out of this page; transcripts.jsonl.gz has it.");
  if (!known.length) return note("Its prompt was not recorded.");
  const title = element("summary", {}, "Whole conversation");
  const whole = element("details", { className: "conversation" }, title);
  title.addEventListener("click", () => whole.append(...showMessages(trial, baselines)), { once: true });
  return whole;
}

function showTrial(trial, baselines) {
  const [reply, reasoning, verdict, error] = ["reply", "reasoning", "judge_reply", "error"].map((name) =>
    textOf(name, trial),
  );
  const status = label("status", trial);
  return element(
    "div",
    { className: "trial" },
    element("p", {}, element("strong", {}, status === "ok" ? label("answer", trial) : `no answer (${status})`)),
    note(named(data.details, trial)),
    reasoning && fold(label("reasoning_title", trial), reasoning),
    reply === null ? note(`The text is left out of this page; ${data.file} has it.`) : text(reply),
    note(error),
    fold("What the judge wrote", verdict),
    showConversation(trial, baselines),
  );
}

function showCard(trials) {
  const has = (name) => trials.some((trial) => flags.get(name).has(trial));
  const marks = data.badges.flatMap(([name, ...words]) => words[has(name) ? 0 : 1] || []);
  const varied = data.filters.filter((name) => name === "model" || data.columns[name].values.length > 1);
  const baselines = data.baseline ? trials.filter((trial) => label(data.baseline[0], trial) === data.baseline[1]) : [];
  const panels = runs(trials, (trial) => named(data.across, trial)).map((panel) =>
    element(
      "div",
      { className: "panel" },
      data.across.length && element("h5", {}, named(data.across, panel[0])),
      ...panel.map((trial) => showTrial(trial, baselines)),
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
    const [title, about] = data.items[itemOf(group[0])];
    const id = named([data.item], group[0][0]);
    const titled = title && title !== label(data.item, group[0][0]);
    return element(
      "article",
      {},
      titled ? element("h3", {}, `${title} `, element("span", { className: "note" }, id)) : element("h3", {}, id),
      about && element("p", { className: "text" }, about),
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

function startListing(listing) {
  data = listing;
  flags = new Map(data.flags.map(([name, trials]) => [name, new Set(trials)]));
  byId("reset").addEventListener("click", () => {
    followQuery("");
    writeAddress();
    goToReplies();
  });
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

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

nameCells();
phone.addEventListener("change", nameCells);
document.querySelectorAll("figure").forEach(addPhoneControls);
if (byId("data").dataset.packed) {
  unpack(byId("data").textContent).then(startListing);
} else if (byId("replies")) {
  startListing(JSON.parse(byId("data").textContent));
}
