// Keeps a page up to date by fetching it again and changing only what differs.
import { drawCharts } from "./charts.js";

const PULSE_MS = 2000;
// New games redraw a page no more often than keeps its cost to the server near a thousandth of a core.
const REST_FACTOR = 600;
const LONGEST_REST_MS = 30000;

let restUntil = 0;
let latest = 0;

export async function refresh() {
  const mine = ++latest;
  const started = performance.now();
  const response = await fetch(location.href, { headers: { Accept: "text/html" } });
  if (response.redirected) return location.assign(response.url);
  if (!response.ok) throw new Error(response.statusText);
  const text = await response.text();
  if (mine !== latest) return;
  restUntil = performance.now() + Math.min(LONGEST_REST_MS, REST_FACTOR * (performance.now() - started));
  const fresh = new DOMParser().parseFromString(text, "text/html");
  document.title = fresh.title;
  morph(document.body, fresh.body);
  drawCharts();
}

export async function stayLive() {
  let shown = {};
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, PULSE_MS));
    if (document.hidden) continue;
    try {
      const pulse = await (await fetch("/api/pulse")).json();
      if (pulse.error || pulse.studies !== shown.studies || (pulse.data !== shown.data && performance.now() > restUntil)) {
        await refresh();
        shown = pulse;
      }
      document.getElementById("offline").hidden = true;
    } catch {
      document.getElementById("offline").hidden = false;
      shown = {};
    }
  }
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.matches("[data-keep], output")) return;
  for (const { name } of [...old.attributes]) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    const isPlotlys = name === "class" && old.dataset.figure;
    if (old.getAttribute(name) !== value && !isPlotlys) old.setAttribute(name, value);
  }
  if (!old.dataset.figure) morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const unused = [...old.childNodes];
  const wanted = [...fresh.childNodes].map((child) => {
    const at = unused.findIndex((node) => node.nodeName === child.nodeName && node.id === child.id);
    if (at < 0) return child;
    const [kept] = unused.splice(at, 1);
    morph(kept, child);
    return kept;
  });
  for (const node of unused) node.remove();
  // A node that is moved loses its focus, so the others move around the one that has it.
  const anchor = wanted.findIndex((node) => node.parentNode === old && node.contains(document.activeElement));
  for (let n = anchor - 1; n >= 0; n--) {
    if (wanted[n].nextSibling !== wanted[n + 1]) wanted[n + 1].before(wanted[n]);
  }
  for (let n = anchor + 1; n < wanted.length; n++) {
    const place = n ? wanted[n - 1].nextSibling : old.firstChild;
    if (place !== wanted[n]) old.insertBefore(wanted[n], place);
  }
}
