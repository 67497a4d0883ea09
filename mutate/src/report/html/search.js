// Finds text in what a project says of a mutant. The page's own labels, advice and commands are not searched.
"use strict";

/** Words may be joined in any way, so "figure 8" finds `figure8`. Signs must match, so `a < b` does not find `a <= b`. */
function pattern(query) {
  const tokens = query.match(/[\p{L}\p{M}]+|\p{N}+|[^\s_]/gu) ?? [...query];
  const isWord = (token) => /[\p{L}\p{M}\p{N}]/u.test(token);
  const gap = (one, other) => (isWord(one) && isWord(other) ? "(?:[\\s_]*|[-.]|::|[,.:;]\\s+)" : "[\\s_]*");
  const escaped = (token) => token.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
  const parts = tokens.map((token, at) => (at > 0 ? gap(tokens[at - 1], token) : "") + escaped(token));
  // An operator that stands alone at either end is whole, and no part of a longer one.
  const sign = "[-+*/%^<>=!&|]";
  const before = new RegExp(`^${sign}+(\\s|$)`).test(query) ? `(?<!${sign})` : "";
  const after = new RegExp(`(^|\\s)${sign}+$`).test(query) ? `(?!${sign})` : "";
  return new RegExp(before + parts.join("") + after, "iu");
}

/** The files of a diff, and its code before and after, without the signs that start its lines. */
function sides(diff) {
  const lines = (selector) => [...diff.querySelectorAll(selector)].map((line) => line.textContent);
  const code = (selector) => lines(selector).map((line) => line.slice(1)).join("");
  const files = lines(".place").filter((line) => line.startsWith("+++ b/"));
  return [code(".context, .added"), code(".context, .removed"), ...files.map((line) => line.slice("+++ b/".length))];
}

/** An element with `data-search` is searched for that attribute's value or, if it has none, for its text. */
function texts(element) {
  const all = element.matches(".diff") ? sides(element) : [element.dataset.search || element.textContent];
  return all.map((text) => text.replace(/\s+/g, " "));
}

function marked(text, found, context) {
  const [start, end] = [found.index, found.index + found[0].length];
  const mark = Object.assign(document.createElement("mark"), { textContent: found[0] });
  return [text.slice(Math.max(0, start - context), start), mark, text.slice(end, end + context)];
}

/** Shows where a pattern is in a mutant. Returns 0 if it is the name, 1 if in it, 2 if elsewhere, and null if nowhere. */
function search(mutant, wanted) {
  const [name, button, note] = [mutant.dataset.name, mutant.querySelector(".name"), mutant.querySelector(".match")];
  const inName = wanted?.exec(name);
  button.replaceChildren(...(inName ? marked(name, inName, Infinity) : [name]));
  note.replaceChildren();
  if (!wanted || inName) return !wanted || inName[0] === name ? 0 : 1;
  for (const element of mutant.querySelectorAll("[data-search]")) {
    const found = texts(element).map((text) => wanted.exec(text)).find(Boolean);
    if (!found) continue;
    note.append(`${element.closest("dd").previousElementSibling.textContent}: `, ...marked(found.input, found, 40));
    return 2;
  }
  return null;
}
