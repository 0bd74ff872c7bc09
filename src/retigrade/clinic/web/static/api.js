// Calls to the server, and the banner that says when one fails.

const banner = document.getElementById("problem");

export function complain(message) {
  banner.textContent = message ? message[0].toUpperCase() + message.slice(1) : "";
  banner.hidden = !message;
}

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("the server cannot be reached; nothing is being saved");
  });
  if (!response.ok) {
    const { detail } = await response.json().catch(() => ({}));
    throw Object.assign(new Error(detail ?? response.statusText), { status: response.status });
  }
  return response;
}

export async function call(method, address, body) {
  const isJson = body && !(body instanceof FormData);
  const response = await ask(address, {
    method,
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body,
  });
  return response.status === 204 ? null : { ...(await response.json()), repeated: response.status === 200 };
}

export async function fetchPage(address) {
  return new DOMParser().parseFromString(await (await ask(address)).text(), "text/html");
}

export function refile(form, by = "") {
  return call("PATCH", `/api/photos/${form.dataset.photo}`, { ...Object.fromEntries(new FormData(form)), by });
}

// Requests go one at a time, in the order of the keys and clicks that made them.
let queue = Promise.resolve();

export function inTurn(action) {
  queue = queue.then(action).catch((error) => complain(error.message));
}
