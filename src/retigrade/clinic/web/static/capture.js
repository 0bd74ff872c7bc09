// Send each photograph as it is dropped, and show whether to take it again.

import { call, complain, fetchPage, inTurn, refile } from "./api.js";

const patient = document.getElementById("patient");
const results = document.getElementById("results");
const mostMegabytes = Number(document.querySelector("main").dataset.mostMegabytes);
let newest = Number(document.querySelector("main").dataset.newest);
let cutOff = false;
let unsent = 0;

async function show(card, photoId) {
  const fresh = (await fetchPage(`/capture/${photoId}`)).querySelector("article");
  if (card) card.replaceWith(fresh);
  else results.prepend(fresh);
  // Earlier cards of the same case would still tell how it stood then.
  for (const other of results.querySelectorAll(`[data-case="${fresh.dataset.case}"]`)) {
    if (other !== fresh) other.querySelector(".standing")?.remove();
  }
  return fresh;
}

function newCard(name) {
  const card = document.getElementById("pending").content.firstElementChild.cloneNode(true);
  card.querySelector(".name").textContent = name;
  results.prepend(card);
  return card;
}

async function showArrivals() {
  const wasCutOff = cutOff;
  cutOff = true;
  for (const id of (await call("GET", `/capture/arrivals?after=${newest}`)).photos) {
    if (!results.querySelector(`article[data-photo="${id}"]`)) await show(null, id);
    newest = id;
  }
  cutOff = false;
  if (wasCutOff) complain("");
}

function send(file, eye) {
  const card = newCard(file.name);
  const form = new FormData();
  form.set("file", file);
  form.set("patient", patient.value);
  form.set("eye", eye);
  unsent += 1;
  inTurn(async () => {
    let photo;
    try {
      if (file.size > mostMegabytes * 1e6) throw new Error(`a photograph may have ${mostMegabytes} MB`);
      photo = await call("POST", "/api/photos", form);
    } catch (error) {
      card.className = "captured refer";
      card.querySelector("h2").textContent = "Not saved";
      card.querySelector(".why").textContent = error.message;
      return;
    } finally {
      unsent -= 1;
    }
    const shown = await show(card, photo.id);
    if (photo.repeated) shown.querySelector("h2").append(" (received before)");
  });
}

for (const input of document.querySelectorAll(".drop input")) {
  input.addEventListener("change", () => {
    for (const file of input.files) send(file, input.dataset.eye);
    input.value = "";
  });
}

// Dropped anywhere else, a file would replace the page.
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  const eye = event.target.closest(".drop")?.querySelector("input").dataset.eye ?? "";
  for (const file of event.dataTransfer.files) send(file, eye);
});

results.addEventListener("submit", (event) => {
  event.preventDefault();
  inTurn(async () => {
    complain("");
    await show(event.target.closest("article"), (await refile(event.target)).id);
  });
});

document.getElementById("next-patient").addEventListener("click", () => {
  patient.value = "";
  patient.focus();
  // What is unsaved, unfiled or still on its way stays in sight.
  for (const card of results.querySelectorAll("[data-case]:has(details)")) card.remove();
});

addEventListener("beforeunload", (event) => unsent && event.preventDefault());
setInterval(() => inTurn(showArrivals), 1000);
