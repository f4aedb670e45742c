// The list of rows in a run's report: searched, filtered, ordered, and shown a page at a time.
(() => {
  const PAGE = 25;
  const form = document.getElementById("row-filters");
  if (!form) return;
  const list = document.getElementById("entries");
  const more = document.getElementById("more-rows");
  const entries = [...list.children];
  const worstFirst = entries.toSorted((a, b) => b.dataset.badness - a.dataset.badness);
  let matching = [];

  function showUpTo(count) {
    for (const entry of matching.slice(list.children.length, count)) {
      const waiting = entry.querySelector("script");
      if (waiting) entry.innerHTML = waiting.text;
      entry.hidden = false;
      list.append(entry);
    }
    more.hidden = count >= matching.length;
  }

  function filter(first) {
    const { search, show, order } = form.elements;
    const wanted = search.value.trim().toLowerCase();
    matching = (order.value === "worst" ? worstFirst : entries).filter(
      ({ dataset }) =>
        (!show.value || dataset.tags.split(" ").includes(show.value)) &&
        (!wanted || dataset.text.toLowerCase().includes(wanted)),
    );
    if (first && matching.indexOf(first) >= PAGE) matching = [...new Set([first, ...matching])];
    form.querySelector("output").value = `${matching.length.toLocaleString("en")} of ${entries.length.toLocaleString("en")}`;
    list.replaceChildren();
    showUpTo(PAGE);
  }

  function unfold(entry, open) {
    entry.classList.toggle("folded", !open);
    entry.querySelector("[data-unfold]").ariaExpanded = open;
  }

  function follow(address) {
    const number = address.match(/^#(?:row|claim)-(\d+)/)?.[1];
    const entry = number && entries.find(({ id }) => id === `row-${number}`);
    if (entry) {
      if (!entry.isConnected) {
        form.reset();
        filter(entry);
      }
      unfold(entry, true);
      entry.scrollIntoView();
    } else if (address.startsWith("#cause-")) {
      form.reset();
      form.elements.show.value = address.slice(1);
      filter();
      form.scrollIntoView();
    }
  }

  form.addEventListener("input", () => filter());
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", () => showUpTo(list.children.length + 4 * PAGE));
  list.addEventListener("claim-chosen", ({ target }) => unfold(target.closest(".entry"), true));
  document.addEventListener("click", ({ target }) => {
    const entry = target.closest("[data-unfold]")?.closest(".entry");
    if (entry) unfold(entry, entry.matches(".folded"));
    // A link to the present address changes nothing, and so would not be noticed.
    const link = target.closest("a[href^='#']:not(.claim)");
    if (link?.hash === location.hash) follow(link.hash);
  });
  addEventListener("hashchange", () => follow(location.hash));
  filter();
  follow(location.hash);
})();
