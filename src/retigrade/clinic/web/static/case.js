// Grade a case. Each change is saved at once, and the server's own page says how things stand.

import { call, complain, fetchPage, inTurn, refile } from "./api.js";
import { Viewer } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const figures = [...document.querySelectorAll("figure")];
const viewers = new Map(figures.map((figure) => [figure, new Viewer(figure.querySelector(".viewer"))]));
const grading = (figure) => figure.querySelector("figcaption").dataset;
const state = () => byId("verdict").dataset;
const address = `/api/cases/${state().case}`;
const note = byId("note");
const noteKey = `note-${state().case}`;
let current = figures[0];
let amending = false;
// It moves on only with this page's own changes, so nobody signs over another's unseen.
let version = Number(state().version);
// Once a change has failed, or the page is being left, the keys that follow must do nothing.
let halted = false;

function select(figure) {
  if (!figure) return;
  current = figure;
  for (const other of figure.parentElement.querySelectorAll("figure")) other.hidden = other !== figure;
  for (const other of figures) other.classList.toggle("current", other === figure);
  for (const tab of document.querySelectorAll("[data-show]")) {
    tab.ariaCurrent = !figures.find((other) => other.dataset.photo === tab.dataset.show).hidden;
  }
}

const unreviewed = () => figures.find((figure) => !("reviewed" in grading(figure)));

function halt(why) {
  halted = true;
  complain("");
  byId("halt").hidden = false;
  byId("halt").firstElementChild.textContent = why;
}

async function refresh() {
  const page = await fetchPage(location.pathname);
  if (Number(page.getElementById("verdict").dataset.version) !== version) {
    return halt("This case has been changed elsewhere, or has a new photograph.");
  }
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (!fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
  note.readOnly = "signed" in state() && !amending;
  select(current);
}

function mayChange() {
  if (halted) throw new Error("that was not saved. Reload the case first");
  if ("signed" in state() && !amending) throw new Error("this case is signed. Press Amend to change it");
  if (!byId("grader").value.trim()) {
    byId("grader").focus();
    throw new Error("give your name first, so that your changes carry it");
  }
  complain("");
}

const noteIsUnsaved = () => note.value !== note.defaultValue;

async function review(changes) {
  mayChange();
  const typed = note.value;
  const unsaved = noteIsUnsaved() ? { note: typed } : {};
  try {
    ({ version } = await call("POST", `${address}/review`, { version, grader: byId("grader").value, ...unsaved, ...changes }));
    note.defaultValue = typed;
    if (changes.sign) amending = false;
    await refresh();
  } catch (error) {
    halt(`Your last change may not have been saved: ${error.message}.`);
  }
}

// A box or a list that could not be saved goes back to how the case stands.
async function reviewOrUndo(changes, undo) {
  try {
    await review(changes);
  } catch (error) {
    undo();
    throw error;
  }
}

function leave(to) {
  if (halted) throw new Error("reload the case before you go on");
  if (noteIsUnsaved()) throw new Error("your note is not saved");
  halted = true;
  location.assign(to);
}

function setGrade(text, dme) {
  if (text === "" && dme) throw new Error("give the photograph a grade first");
  if (text !== "" && !current.querySelector(".retina")) throw new Error("there is no picture to grade");
  return review({ photos: [{ id: Number(current.dataset.photo), grade: text === "" ? null : Number(text), dme }] });
}

const toggleOedema = () => setGrade(grading(current).grade, !("dme" in grading(current)));

async function confirmAndGoOn() {
  if (!("reviewed" in grading(current))) await setGrade(grading(current).grade);
  select(unreviewed());
}

function sign() {
  if (!unreviewed()) return review({ sign: true });
  select(unreviewed());
  throw new Error("confirm or change each photograph's grade before you sign");
}

async function remove(question, what, then) {
  mayChange();
  if (!confirm(`${question} This cannot be undone.`)) return;
  await call("DELETE", `${what}?${new URLSearchParams({ version, by: byId("grader").value })}`);
  note.value = note.defaultValue;
  leave(then);
}

const step = (by) => select(figures.at((figures.indexOf(current) + by) % figures.length));
const view = () => viewers.get(current);

const KEYS = {
  ...Object.fromEntries([..."01234"].map((grade) => [grade, () => setGrade(grade)])),
  u: () => setGrade(""),
  m: toggleOedema,
  enter: confirmAndGoOn,
  s: sign,
  n: () => leave(byId("next").href),
  arrowleft: () => step(-1),
  arrowright: () => step(1),
  r: () => byId("red-free").click(),
  h: () => byId("heat").click(),
  o: () => byId("outlines").click(),
  w: () => document.querySelector(".eyes").classList.toggle("wide"),
  "+": () => view().zoomBy(1.5),
  "=": () => view().zoomBy(1.5),
  "-": () => view().zoomBy(1 / 1.5),
  z: () => view().zoomBy(0),
};
const PANS = { arrowleft: [0.15, 0], arrowright: [-0.15, 0], arrowup: [0, 0.15], arrowdown: [0, -0.15] };

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.dataset.eye && ["arrowleft", "arrowright"].includes(key)) {
    event.target.blur(); // or the key would change the list
  } else if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
    if (key === "escape" || (key === "enter" && !event.target.form)) event.target.blur();
    return;
  }
  const onControl = key === "enter" && event.target.matches("a, button, summary");
  const action = event.shiftKey && PANS[key] ? () => view().panBy(...PANS[key]) : KEYS[key];
  if (!action || onControl) return;
  event.preventDefault();
  // A key that is held down must not confirm photographs that nobody has looked at.
  if (!event.repeat || key in PANS || "+=-".includes(key)) inTurn(action);
});

const CLICKS = {
  "button[data-grade]": (button) => setGrade(button.dataset.grade),
  "[data-oedema]": toggleOedema,
  "[data-show]": (tab) => select(figures.find((figure) => figure.dataset.photo === tab.dataset.show)),
  "[data-delete]": () => remove("Delete this photograph?", `/api/photos/${current.dataset.photo}`, figures.length > 1 ? location.href : "/"),
  "#delete-case": () => remove("Delete this case and its photographs?", address, "/"),
  "#sign": sign,
  "#next": (link) => leave(link.href),
  "#halt button": () => {
    if (noteIsUnsaved()) sessionStorage.setItem(noteKey, note.value);
    note.value = note.defaultValue;
    location.reload();
  },
  "#amend": (button) => {
    amending = true;
    note.readOnly = false;
    button.textContent = "A change lifts the signature";
    complain("");
  },
};

document.addEventListener("click", (event) => {
  if (event.target.closest("#next")) event.preventDefault();
  const figure = event.target.closest("figure");
  if (figure) inTurn(() => select(figure));
  for (const [selector, action] of Object.entries(CLICKS)) {
    const control = event.target.closest(selector);
    if (control) inTurn(() => action(control));
    control?.blur();
  }
});

document.addEventListener("change", ({ target }) => {
  const { checked, value } = target;
  if (target.id === "grader") sessionStorage.setItem("grader", value);
  if (target === note) inTurn(() => noteIsUnsaved() && review({}));
  if (target.id === "refer-other") inTurn(() => reviewOrUndo({ refer_other: checked }, () => (target.checked = !checked)));
  if (target.dataset.eye) {
    const { eye } = target.dataset;
    const undo = () => (target.value = target.querySelector("[selected]").value);
    target.blur();
    if (value === "absent" && !confirm(`Does the patient have no ${eye} eye?`)) return undo();
    inTurn(() => reviewOrUndo({ eyes: { [eye]: value } }, undo));
  }
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  inTurn(async () => {
    mayChange();
    const moved = await refile(event.target, byId("grader").value);
    leave(figures.length > 1 ? location.href : `/cases/${moved.case_id}`);
  });
});

addEventListener("beforeunload", (event) => noteIsUnsaved() && event.preventDefault());
addEventListener("pageshow", (event) => event.persisted && location.reload());
setInterval(() => "waiting" in state() && inTurn(() => halted || refresh()), 1500);

// A note that was being typed when the case had to be reloaded.
const kept = sessionStorage.getItem(noteKey);
sessionStorage.removeItem(noteKey);
if (kept) note.value = kept.startsWith(note.defaultValue) ? kept : `${note.defaultValue} ${kept}`;
byId("grader").value = sessionStorage.getItem("grader") ?? "";
if (!byId("grader").value && !("signed" in state())) byId("grader").focus();
select(unreviewed() ?? current);
