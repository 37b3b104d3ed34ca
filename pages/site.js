// Starts a page, fetches its slow parts, and follows a job that is running.
"use strict";

const MILLISECONDS_BETWEEN_LOOKS = 1500;

function prepare(within) {
  makeLists(within);
  for (const log of within.querySelectorAll("pre.log")) log.scrollTop = log.scrollHeight;
}

// A URL with a password in it cannot be fetched.
async function fetchPage(link) {
  const response = await fetch(new URL(link, location.origin + location.pathname), { headers: { Accept: "text/html" }, cache: "no-store" });
  return { status: response.status, page: new DOMParser().parseFromString(await response.text(), "text/html") };
}

async function loadPart(placeholder) {
  const link = placeholder.querySelector("a");
  try {
    const { page } = await fetchPage(link.getAttribute("href"));
    const part = page.getElementById(placeholder.dataset.load) ?? page.querySelector("[aria-label=Error]");
    placeholder.replaceWith(part);
    prepare(part);
  } catch {
    link.textContent = "This part did not load. Open it by itself.";
  }
}

// What is being read or used is left alone.
function replaceLivePart(part, newer) {
  const focusable = "a, button, pre[tabindex]";
  const focused = [...part.querySelectorAll(focusable)].indexOf(document.activeElement);
  const log = part.querySelector("pre.log");
  const isScrolledBack = log && log.scrollTop + log.clientHeight < log.scrollHeight - 20;
  if (isScrolledBack || (!getSelection().isCollapsed && getSelection().containsNode(part, true))) return;
  part.replaceWith(newer);
  prepare(newer);
  newer.querySelectorAll(focusable)[focused]?.focus({ preventScroll: true });
}

async function follow() {
  const answer = await fetchPage(location.search || "?").catch(() => null);
  const isUnreachable = !answer || answer.status >= 500;
  document.getElementById("unreachable").hidden = !isUnreachable;
  if (!isUnreachable) {
    if (!("isLive" in answer.page.body.dataset)) return location.reload();
    for (const part of document.querySelectorAll("[data-live]")) replaceLivePart(part, answer.page.getElementById(part.id));
  }
  setTimeout(follow, MILLISECONDS_BETWEEN_LOOKS);
}

// A bookmark may have the token in it, as http://me:TOKEN@host/ does.
function signInFromAddress(form) {
  const password = new URL(document.URL).password;
  if (!password || "wasWrong" in form.dataset) return;
  form.elements.password.value = decodeURIComponent(password);
  form.submit();
}

prepare(document);
document.querySelectorAll("[data-load]").forEach(loadPart);
document.querySelectorAll("#sign-in").forEach(signInFromAddress);
for (const details of document.querySelectorAll("details")) details.ontoggle = () => prepare(details);
document.querySelector(".suspects details")?.setAttribute("open", "");
if ("isLive" in document.body.dataset) setTimeout(follow, MILLISECONDS_BETWEEN_LOOKS);
