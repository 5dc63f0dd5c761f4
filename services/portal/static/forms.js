// Keeps what a form sent from being lost or done twice, and gives secrets a Copy button. Forms work without it.

const RESEND_WITHIN_MS = 30 * 60_000; // later, an answer to an alert may no longer be what they mean
const { account = "", once: newOnce = "" } = document.body.dataset;

// The server does a form once for each `once`. Back fetches the page anew, and must find the same value in it.
const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
const once = (account && cameBack && history.state?.once) || newOnce;
history.replaceState({ once }, "");
document.body.dataset.once = once;
for (const field of document.querySelectorAll("input[name=once]")) field.value = once;

function take(key) {
  const kept = JSON.parse(sessionStorage.getItem(key));
  sessionStorage.removeItem(key);
  return kept;
}

// This tab holds a form until the next page shows whether it was saved. It never holds a password or a file.
function hold({ target: form, submitter }) {
  if (form.getAttribute("method") !== "post" || form.querySelector("[type=password], [type=file]")) return;
  const action = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const fields = [...new FormData(form, submitter)];
  sessionStorage.setItem("sending", JSON.stringify({ action, fields, account, at: Date.now() }));
}

// One that met an ended session or a database that was down is sent again when its page is back.
function resendUnsaved() {
  const sending = take("sending");
  const advice = document.querySelector("[data-unsaved]");
  if (advice && sending) sessionStorage.setItem("unsaved", JSON.stringify(sending));
  const unsaved = JSON.parse(sessionStorage.getItem("unsaved"));
  if (!unsaved) return;
  if (advice) return void (advice.textContent = advice.dataset.unsaved);
  if (!once || new Map(unsaved.fields).get("shown_on") !== location.pathname) return;
  take("unsaved");
  if (unsaved.account === account && Date.now() - unsaved.at < RESEND_WITHIN_MS) return send(unsaved);
  const warning = Object.assign(document.createElement("p"), { className: "banner warn", role: "alert" });
  warning.textContent = "What was sent from this page earlier was not saved. Send it again if you still mean it.";
  document.querySelector("main").prepend(warning);
}

function send({ action, fields }) {
  const form = Object.assign(document.createElement("form"), { method: "post", action });
  for (const [name, value] of fields) {
    const fresh = name === "csrf" ? document.body.dataset.csrf : value;
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name, value: fresh }));
  }
  document.body.append(form);
  form.requestSubmit();
}

async function copy(button) {
  const secret = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(secret);
  // A page without HTTPS, as on a home network, has no clipboard to write to.
  if (navigator.clipboard) await navigator.clipboard.writeText(secret.textContent);
  else if (!document.execCommand("copy")) return;
  for (const other of document.querySelectorAll("[data-copy]")) other.textContent = other === button ? "Copied" : "Copy";
}

document.addEventListener("submit", (event) => {
  const { submitter } = event;
  if (submitter?.dataset.ask && !confirm(submitter.dataset.ask)) return event.preventDefault();
  hold(event);
  if (submitter?.dataset.busy) {
    submitter.insertAdjacentHTML("afterend", '<p role="status" class="quiet"></p>');
    submitter.nextElementSibling.textContent = submitter.dataset.busy;
    submitter.disabled = true;
  }
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", () => copy(button));
}

for (const field of document.querySelectorAll("input[name=time_zone]")) {
  field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}

resendUnsaved();
