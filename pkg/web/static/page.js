const refreshEvery = 2000;

// Changes only what differs, so that focus, a selection and a screen reader's place all stay.
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id || !old.attributes) return old.replaceWith(fresh);
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const [before, after] = [[...old.childNodes], [...fresh.childNodes]];
  after.forEach((child, i) => (before[i] ? morph(before[i], child) : old.append(child)));
  before.slice(after.length).forEach((child) => child.remove());
}

async function refresh() {
  const offline = document.getElementById("offline");
  try {
    const reply = await fetch(location.origin + location.pathname);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    offline.hidden = reply.ok;
    if (!reply.ok) return;
    const focused = document.activeElement;
    morph(document.querySelector("main"), fresh.querySelector("main"));
    if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
  } catch {
    offline.hidden = false;
  }
}

async function keepFresh() {
  if (!document.hidden) await refresh();
  setTimeout(keepFresh, refreshEvery);
}

if (document.querySelector("[data-refresh]")) setTimeout(keepFresh, refreshEvery);

document.addEventListener("click", async ({ target }) => {
  if (target.id !== "copy") return;
  const query = document.getElementById("query");
  try {
    await navigator.clipboard.writeText(query.textContent);
    target.textContent = "Copied";
  } catch {
    // Over plain HTTP, only loopback has a clipboard.
    getSelection().selectAllChildren(query);
    target.textContent = "Selected";
  }
});
