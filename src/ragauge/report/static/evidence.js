// Choosing a claim shows the judge's finding, and brings its evidence into view.
(() => {
  const holds = (words, keys) => words.split(" ").some((key) => keys.includes(key));

  function choose(row, keys) {
    row.dispatchEvent(new Event("claim-chosen", { bubbles: true }));
    for (const part of row.querySelectorAll("[data-claims], [data-evidence]")) {
      part.classList.toggle("chosen", holds(part.dataset.claims ?? part.dataset.evidence, keys));
    }
    const evidence = row.querySelector("mark.chosen");
    if (!evidence) return row.querySelector(".finding.chosen")?.scrollIntoView({ block: "nearest" });
    // The list of chunks scrolls first, so that the claim stays in sight beside its evidence.
    const pane = evidence.closest(".list");
    pane.scrollTop = evidence.offsetTop - Math.min(pane.clientHeight / 4, 120);
    const { top, bottom } = evidence.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) evidence.scrollIntoView({ block: "center" });
  }

  function chooseFromAddress() {
    const finding = document.getElementById(location.hash.slice(1));
    if (finding?.matches(".finding")) choose(finding.closest("[data-row]"), [finding.id]);
  }

  document.addEventListener("click", (event) => {
    const claim = event.target.closest("[data-claims]");
    if (!claim) return;
    event.preventDefault();
    const keys = claim.dataset.claims.split(" ");
    history.replaceState(null, "", `#${keys[0]}`);
    choose(claim.closest("[data-row]"), keys);
  });
  addEventListener("hashchange", chooseFromAddress);
  addEventListener("load", chooseFromAddress);
})();
