// Forms post JSON to the API, and show its error beside them.
import { refresh } from "./live.js";

export function watchForms() {
  document.addEventListener("submit", (event) => {
    if (!event.target.dataset.post) return;
    event.preventDefault();
    post(event.target);
  });
  document.addEventListener("input", ({ target: { form } }) => {
    if (!form?.matches("[data-filter]")) return;
    clearTimeout(form.timer);
    form.timer = setTimeout(() => {
      history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
      refresh();
    }, 200);
  });
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-copy]")) return;
    getSelection().selectAllChildren(target.nextElementSibling);
    // The clipboard API exists only over HTTPS and on loopback.
    if (document.execCommand("copy")) target.textContent = "Copied";
  });
}

async function post(form) {
  const output = form.querySelector("output");
  if (form.isBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  form.isBusy = true;
  output.textContent = "";
  try {
    const body = JSON.stringify(Object.fromEntries(new FormData(form)));
    const response = await fetch(form.dataset.post, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.error);
    form.reset();
    if (form.dataset.then) location.assign(form.dataset.then === "home" ? "/" : `/experiments/${answer.id}`);
    else await refresh();
  } catch (error) {
    output.textContent = error.message;
  } finally {
    form.isBusy = false;
  }
}
