// The arrow keys walk the list, Enter opens a case, and / goes to the search.

const cases = [...document.querySelectorAll(".worklist a")];

document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    cases[cases.indexOf(document.activeElement) + step]?.focus();
  } else if (event.key === "/" && !event.target.matches("input")) {
    document.querySelector("[type=search]").focus();
  } else {
    return;
  }
  event.preventDefault();
});
