const POLL_MS = 15_000;
const main = document.querySelector("main");
const notice = document.querySelector("#notice");
const NO_ANSWER = "The server does not answer.";
let trouble = null;  // Why the list could not be refreshed. It is shown until the list can be.

function request(options = {}) {
  const headers = {Authorization: `Bearer ${sessionStorage.token}`, "Content-Type": "application/json"};
  return fetch(location.pathname, {...options, headers});
}

// A card that has not changed is kept, with whatever was typed into it.
async function refresh() {
  const response = await request().catch(() => null);
  if (!response || ![200, 401].includes(response.status)) {
    notice.textContent = trouble = response ? await detail(response) : NO_ANSWER;
    return;
  }
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const identity = (node) => node.dataset.key ?? node.outerHTML;
  const shown = new Map([...main.children].map((node) => [identity(node), node]));
  const nodes = [...fresh.querySelector("main").children].map((n) => shown.get(identity(n)) ?? n);
  if (nodes.length !== shown.size || nodes.some((node, i) => node !== main.children[i])) {
    main.replaceChildren(...nodes);
  }
  document.querySelector("nav").hidden = !response.ok;
  if (!response.ok) {
    sessionStorage.clear();
    notice.textContent = "That is not the server's token.";
  } else if (notice.textContent === trouble) {
    notice.textContent = "";
  }
}

async function detail(response) {
  return (await response.json().catch(() => ({}))).detail ?? response.statusText;
}

function values(form) {
  const body = JSON.parse(form.dataset.fixed);
  for (const [name, value] of new FormData(form)) {
    if (name === "closes") (body.closes ??= []).push(Number(value));
    else if (name === "panel") body.panel = true;
    else if (name === "score") body.score = value ? Number(value) : null;
    else body[name] = value.trim() || (name === "position" ? null : "");
  }
  return body;
}

// Sending it again is safe: the same decision counts once.
async function decide(form) {
  const button = form.querySelector("button");
  const problem = form.querySelector("[role=alert]");
  button.disabled = true;
  const response = await request({method: "POST", body: JSON.stringify(values(form))}).catch(() => null);
  const message = response ? await detail(response) : NO_ANSWER;
  problem.textContent = response?.ok ? "" : `${response ? "Refused: " : ""}${message}`;
  notice.textContent = response?.ok ? `Recorded. ${message}` : "";
  if (response?.ok) await refresh();
  button.disabled = false;
}

main.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.id !== "sign-in") return decide(form);
  sessionStorage.token = form.elements.token.value.trim();
  notice.textContent = "";
  refresh();
});

main.addEventListener("input", ({target: {form}}) => {
  form.classList.add("begun");
  for (const field of form.querySelectorAll("[data-for]")) {
    field.hidden = field.control.disabled = field.dataset.for !== form.elements.choice.value;
  }
});

document.querySelector("#refresh").addEventListener("click", () => {
  notice.textContent = "";
  refresh();
});
document.querySelector("#sign-out").addEventListener("click", () => {
  sessionStorage.clear();
  location.reload();
});

// Never while someone is deciding, or their card could change under them.
setInterval(() => {
  if (sessionStorage.token && !document.hidden && !main.querySelector("article .begun")) refresh();
}, POLL_MS);
if (sessionStorage.token) refresh();
