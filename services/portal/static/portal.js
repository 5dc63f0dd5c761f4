// Keeps the parts of a page marked `data-live` fresh, and says so when it cannot. Pages work without it.

const PATIENCE_MS = 10_000;
const RETRY_MS = 5000;
const main = document.querySelector("main");
const retry = document.querySelector("a[data-retry]");

function keepFresh(everyMs, address) {
  const warning = document.getElementById("stale");
  const shown = new Map(liveParts(document).map((part) => [part.id, part.innerHTML]));
  let freshAt = Date.now();
  let timer;

  function warn(why) {
    const time = new Date(freshAt).toLocaleString([], { weekday: "short", hour: "2-digit", minute: "2-digit" });
    const words = `${why} What you see is from ${time}, and may no longer be true.`;
    if (warning.textContent !== words) warning.textContent = words;
    warning.hidden = false;
  }

  async function refresh() {
    // A phone that wakes shows its old page before any answer can come.
    if (Date.now() - freshAt > everyMs + 2 * PATIENCE_MS && warning.hidden) warn("This page is being refreshed.");
    try {
      const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) });
      if (reply.redirected) return warn("This page can’t refresh: you are signed out.");
      if (!reply.ok) return warn(`This page can’t refresh: ${reasonFor(reply.status)}.`);
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      // A form is still the same form after a refresh, so that a second tap counts as one.
      for (const field of page.querySelectorAll("input[name=once]")) field.value = document.body.dataset.once;
      const fresh = liveParts(page);
      if (!fresh.length) return warn("This page can’t refresh: something else answered.");
      for (const part of fresh.filter((part) => shown.get(part.id) !== part.innerHTML)) {
        shown.set(part.id, part.innerHTML);
        replace(document.getElementById(part.id), part);
      }
      freshAt = Date.now();
      warning.hidden = true;
    } catch {
      warn("This page can’t refresh: the server does not answer.");
    }
  }

  // Nobody reads a hidden page, and the record should not say that they did.
  async function tick() {
    if (!document.hidden) await refresh();
    clearTimeout(timer);
    timer = setTimeout(tick, everyMs);
  }

  timer = setTimeout(tick, everyMs);
  document.addEventListener("visibilitychange", tick);
  addEventListener("online", tick);
}

async function returnWhenWorking(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => null);
  if (!reply || reply.status >= 500) return setTimeout(returnWhenWorking, RETRY_MS, address);
  if (address) location.replace(address);
  else location.reload();
}

function reasonFor(status) {
  return status >= 500 ? "Hearthwatch is not working" : "it has expired or been removed";
}

function liveParts(page) {
  return [...page.querySelectorAll("[data-live]")];
}

// What the reader has opened, typed, chosen or focused survives.
function replace(old, fresh) {
  const controls = (part) => [...part.querySelectorAll("a, button, summary, select, input:not([type=hidden])")];
  const key = (control) => [control.form?.action, control.name, control.href ?? control.textContent].join();
  const before = new Map(controls(old).map((control) => [key(control), control]));
  const focused = document.activeElement;
  const opened = new Set([...old.querySelectorAll("details[open]")].map((details) => details.id));
  old.replaceChildren(...fresh.childNodes);
  for (const details of old.querySelectorAll("details[id]")) details.open = opened.has(details.id);
  for (const control of controls(old)) {
    const earlier = before.get(key(control));
    if (earlier && (control.matches("input, select") || earlier.disabled)) control.replaceWith(earlier);
    if (earlier === focused) (earlier.isConnected ? earlier : control).focus({ preventScroll: true });
  }
}

for (const button of document.querySelectorAll("[data-print]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

if (main.dataset.refresh) keepFresh(main.dataset.refresh * 1000, main.dataset.address);
if (retry) setTimeout(returnWhenWorking, RETRY_MS, retry.getAttribute("href"));
