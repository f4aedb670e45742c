// What the pages leave to the browser: keys, filters that apply at once, and local times.
(() => {
  // Once a decision is on its way, a second key must not land on the same row.
  let posting = false;
  addEventListener("pageshow", () => (posting = false));
  document.addEventListener("submit", (event) => {
    if (event.target.getAttribute("method") !== "post") return;
    if (posting) event.preventDefault();
    posting = true;
  });

  // Blank filters stay out of the address.
  document.addEventListener("formdata", ({ target, formData }) => {
    if (target.getAttribute("method") === "post") return;
    const fields = [...formData];
    for (const [name] of fields) formData.delete(name);
    for (const [name, value] of fields) if (value) formData.append(name, value);
  }, true);

  document.addEventListener("change", ({ target }) => {
    if (target.matches("[data-submits]")) target.form.requestSubmit();
  });

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    const held = event.ctrlKey || event.metaKey;
    if (key === "Enter" && held) return target.form?.requestSubmit();
    const isTyping = target.matches("textarea, select, input:not([type=checkbox])");
    if (held || event.altKey || event.repeat || (isTyping && key !== "Escape")) return;
    const control = document.querySelector(`[data-key="${CSS.escape(key.toLowerCase())}"]`);
    if (!control) return;
    event.preventDefault();
    if (control.matches("input")) control.focus();
    else control.click();
  });

  document.addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
    const isControl = target.closest("a, input, button, .tick");
    if (!isControl && getSelection().isCollapsed) target.closest(".linked tr")?.querySelector("a.main")?.click();
  });

  // Choosing a span loads the page again, which would lose the place in a long waterfall.
  const span = document.querySelector(".waterfall [aria-current]");
  if (span) span.offsetParent.scrollTop = span.offsetTop - span.offsetParent.clientHeight / 2;

  const thisYear = new Date().getFullYear();
  for (const time of document.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    time.title = time.textContent;
    time.textContent = moment.toLocaleString(undefined, {
      year: moment.getFullYear() === thisYear ? undefined : "numeric",
      month: "short",
      day: "numeric",
      hour: "2-digit",
      minute: "2-digit",
      second: "seconds" in time.dataset ? "2-digit" : undefined,
    });
  }
})();
