const refreshEvery = 2000;

// Swaps in each part of the page that has changed, and keeps the reader's focus and selection.
async function refresh() {
  const offline = document.getElementById("offline");
  try {
    const reply = await fetch(location.origin + location.pathname);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
    offline.hidden = reply.ok;
    if (!reply.ok || !getSelection().isCollapsed) return;
    const main = document.querySelector("main");
    const focused = document.activeElement.id;
    const [before, after] = [[...main.children], [...fresh.children]];
    after.forEach((part, i) => {
      if (!before[i]) main.append(part);
      else if (!part.isEqualNode(before[i])) before[i].replaceWith(part);
    });
    before.slice(after.length).forEach((part) => part.remove());
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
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
