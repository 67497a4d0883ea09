"use strict";
const [verdict, tag, text, shown, theme] = ["verdict", "tag", "text", "shown", "theme"].map((id) =>
  document.getElementById(id),
);
const mutants = [...document.querySelectorAll(".mutant")];

function filter() {
  const words = text.value.toLowerCase();
  let area = null;
  for (const group of document.querySelectorAll("#grid tbody")) {
    if (group.classList.contains("area")) {
      area = group;
      area.hidden = true;
      continue;
    }
    group.hidden =
      (verdict.value !== "" && group.dataset.verdict !== verdict.value) ||
      (tag.value !== "" && !group.dataset.tags.split(" ").includes(tag.value)) ||
      !group.textContent.toLowerCase().includes(words);
    if (area && !group.hidden) area.hidden = false;
  }
  shown.textContent = `${mutants.filter((mutant) => !mutant.hidden).length} of ${mutants.length} shown`;
}

for (const control of [verdict, tag, text]) control.addEventListener("input", filter);
filter();

for (const mutant of mutants) {
  mutant.querySelector(".line").addEventListener("click", () => {
    mutant.querySelector("button").ariaExpanded = mutant.classList.toggle("open");
  });
}

for (const link of document.querySelectorAll(".concerns a")) {
  link.addEventListener("click", (click) => {
    click.preventDefault();
    verdict.value = tag.value = text.value = "";
    filter();
    const mutant = mutants.find((mutant) => mutant.querySelector("button").textContent === link.textContent);
    if (!mutant.classList.contains("open")) mutant.querySelector("button").click();
    mutant.scrollIntoView();
  });
}

theme.addEventListener("click", () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
