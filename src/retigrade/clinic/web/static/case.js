// Grade a case. Each change is saved at once, and the server's own page says how things stand.

import { call, complain, fetchPage, inTurn, refile } from "./api.js";
import { Viewer } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const figures = [...document.querySelectorAll("figure")];
const viewers = new Map(figures.map((figure) => [figure, new Viewer(figure.querySelector(".viewer"))]));
const grading = (figure) => figure.querySelector("figcaption").dataset;
const state = () => byId("verdict").dataset;
const address = `/api/cases/${state().case}`;
let current = figures[0];
let amending = false;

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

async function refresh() {
  const page = await fetchPage(location.pathname);
  if (page.getElementById("verdict").dataset.photos !== state().photos) return location.reload();
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    const inUse = part.contains(document.activeElement) && document.activeElement.matches("select");
    if (!inUse && !fresh.isEqualNode(part)) part.replaceWith(fresh);
  }
  for (const box of document.querySelectorAll("#refer-other")) box.checked = box.defaultChecked;
  select(current);
}

function mayChange() {
  if ("signed" in state() && !amending) throw new Error("this case is signed. Press Amend to change it");
  if (!byId("grader").value.trim()) {
    byId("grader").focus();
    throw new Error("give your name first, so that your changes carry it");
  }
}

async function review(changes) {
  try {
    mayChange();
    complain("");
    await call("POST", `${address}/review`, { version: Number(state().version), grader: byId("grader").value, ...changes });
    if (changes.sign) amending = false;
  } catch (error) {
    for (const option of document.querySelectorAll("[data-eye] option")) option.selected = option.defaultSelected;
    throw error;
  } finally {
    await refresh();
  }
}

function setGrade(text, dme) {
  return review({ photos: [{ id: Number(current.dataset.photo), grade: text === "" ? null : Number(text), dme }] });
}

const toggleOedema = () => setGrade(grading(current).grade, !("dme" in grading(current)));

async function confirmAndGoOn() {
  if (!("reviewed" in grading(current))) await setGrade(grading(current).grade);
  select(unreviewed());
}

function sign() {
  if (!unreviewed()) return review({ sign: true, note: byId("note").value });
  select(unreviewed());
  throw new Error("confirm or change each photograph's grade before you sign");
}

async function remove(question, what, then) {
  mayChange();
  if (!confirm(`${question} This cannot be undone.`)) return;
  await call("DELETE", `${what}?by=${encodeURIComponent(byId("grader").value)}`);
  location.assign(then);
}

const step = (by) => select(figures.at((figures.indexOf(current) + by) % figures.length));
const view = () => viewers.get(current);

const KEYS = {
  ...Object.fromEntries([..."01234"].map((grade) => [grade, () => setGrade(grade)])),
  u: () => setGrade(""),
  m: toggleOedema,
  enter: confirmAndGoOn,
  s: sign,
  n: () => byId("next").click(),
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
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) {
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
  "#amend": (button) => {
    amending = true;
    button.textContent = "A change lifts the signature";
    complain("");
  },
};

document.addEventListener("click", (event) => {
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
  if (target.id === "note") inTurn(() => review({ note: value }));
  if (target.id === "refer-other") inTurn(() => review({ refer_other: checked }));
  if (target.dataset.eye) {
    target.blur();
    inTurn(() => review({ eyes: { [target.dataset.eye]: value } }));
  }
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  inTurn(async () => {
    mayChange();
    const moved = await refile(event.target, byId("grader").value);
    location.assign(figures.length > 1 ? location.href : `/cases/${moved.case_id}`);
  });
});

setInterval(() => "waiting" in state() && inTurn(refresh), 1500);
byId("grader").value = sessionStorage.getItem("grader") ?? "";
if (!byId("grader").value && !("signed" in state())) byId("grader").focus();
select(unreviewed() ?? current);
