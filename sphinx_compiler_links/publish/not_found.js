(async function () {
  "use strict";
  const MAX_OFFERS = 5, MAX_HOPS = 3, MAX_COMPARED = 100;
  const source = new URL(document.currentScript.dataset.table, location.href);
  const top = new URL(".", source);
  const parsed = new Promise(done => addEventListener("DOMContentLoaded", done));
  // pydata's version switcher keeps this name, and would lead to another version's 404 page.
  if (typeof DOCUMENTATION_OPTIONS == "object" && DOCUMENTATION_OPTIONS.pagename) DOCUMENTATION_OPTIONS.pagename = "index";
  let table;
  // Without its table, it stays a plain 404 page.
  try { table = await (await fetch(source)).json() } catch (error) { return }

  // ---- Names and URLs

  function decode(text) {
    try { return decodeURIComponent(text).normalize() } catch (error) { return text }
  }
  const encode = path => path.split("/").map(encodeURIComponent).join("/");
  const has = (site, row) => table.sets[row[2]][table.sites.indexOf(site)] == "1";
  const pagesOf = site => table.pages.filter(row => has(site, row));
  const withoutIndex = name => name.replace(/(^|\/)index$/i, "");
  const loosely = name => withoutIndex(name).toLowerCase();

  function pathOf(site, page) {
    if (!site.dirhtml) return page + site.suffixes[0];
    return /(^|\/)index$/.test(page) ? page.slice(0, -"index".length) : page + "/";
  }
  const urlOf = (site, folder, page) => new URL(top.href + encode(folder + pathOf(site, page)));

  // The docnames that a path may stand for, the likeliest first.
  function namesAt(site, path) {
    const suffix = [...site.suffixes, ".html"].find(end => end && path.toLowerCase().endsWith(end));
    const name = suffix ? path.slice(0, -suffix.length) : path.replace(/\/$/, "");
    if (!name) return ["index"];
    if (suffix) return site.dirhtml && /.\/index$/.test(name) ? [withoutIndex(name), name] : [name];
    return path.endsWith("/") && !site.dirhtml ? [name + "/index", name] : [name, name + "/index"];
  }

  // ---- The address

  const parts = location.pathname.split("/").map(decode);
  const address = parts.join("/"), base = decode(top.pathname);
  const startsWith = (text, start) => text.slice(0, start.length).toLowerCase() == start.toLowerCase();
  const below = startsWith(address, base) ? address.slice(base.length) : null;
  const homes = table.sites.flatMap(site => site.folders.map(folder => ({ site, folder })));
  const home = below === null ? null : homes.find(each => below.startsWith(each.folder))
    || homes.find(each => startsWith(below + "/", each.folder));
  const site = home ? home.site : table.sites[table.default];
  const folder = home ? home.folder : site.folders[0];
  const path = (home ? below.slice(folder.length) : below ?? address.slice(1));
  // Under no version, the first folder may be one that is gone.
  const names = (home ? [path] : [path, path.replace(/^[^/]*\//, "")]).flatMap(each => namesAt(site, each));
  // Only such an address is a name. Any other is at most near one.
  const isName = home && !address.includes("//") && !parts.some(part => /[/\\\0-\x1f\x7f]|^\.\.?$/.test(part));
  if (names[0] == "404") return;
  const pages = pagesOf(site), isLive = pages.some(row => names.includes(row[0]));

  // ---- What is certain

  function answerOf() {
    const listed = table.names.find(row => names.includes(row[0]) && has(site, row));
    if (listed) return { ...table.answers[listed[1]], stem: "" };
    for (const name of names) {
      const [before, after, number] = site.patterns.find(([before, after]) =>
        name.length >= before.length + after.length && name.startsWith(before) && name.endsWith(after)) || [];
      const answer = table.answers[number];
      if (answer) return { ...answer, stem: name.slice(before.length, name.length - after.length) };
    }
    return {};
  }

  function targetOf({ to, other, sections, shared, stem }) {
    if (shared != null) sections = { ...table.shared[shared], ...sections };
    const raw = location.hash.slice(1);
    const link = !raw ? to : Object.keys(sections).includes(decode(raw)) ? sections[decode(raw)] : other;
    const filled = (stem, fragment) => new URL(
      link.replace(/\{\*?\}/g, mark => mark == "{}" ? fragment : encode(stem)).replace(/^(?!https?:|\/)/, "./"),
      top.href + encode(folder));
    try {
      // The address has no say in the host, but for the one label of a move to `*.example.org`.
      const label = link.includes("{*}.") && /^[\w-]+$/.test(stem) ? stem : "";
      const url = filled(stem, raw);
      return url.origin == filled(label, "").origin ? url : null;
    } catch (error) { return null }
  }

  function certainTarget(answer) {
    const alike = pages.filter(row => loosely(row[0]) == loosely(names[0]));
    const isOnlyEnding = alike.some(row => withoutIndex(row[0]) == withoutIndex(names[0]));
    if (answer.sections && !isOnlyEnding) return targetOf(answer);
    return alike.length == 1 ? withFragment(urlOf(site, folder, alike[0][0])) : null;
  }
  const withFragment = url => Object.assign(url, { hash: location.hash });

  // A host may send the visitor back here. Such hops follow each other at once, in one history entry.
  function isLoop() {
    try {
      const [time, entries, hops] = JSON.parse(sessionStorage.compilerLinks404 || "[]");
      // Browsers stop counting entries at 50.
      const isSameEntry = entries == history.length && (entries < 50 || document.referrer);
      const count = isSameEntry && performance.timeOrigin - time < 5000 ? hops + 1 : 1;
      sessionStorage.compilerLinks404 = JSON.stringify(count > MAX_HOPS ? [] : [Date.now(), history.length, count]);
      return count > MAX_HOPS;
    } catch (error) { return document.referrer.startsWith(location.origin) }
  }

  const answer = isLive ? {} : answerOf();
  const target = isName && certainTarget(answer);
  const isHere = url => url.origin == location.origin && decode(url.pathname) == address;
  if (target && !isHere(target)) {
    if (location.search) target.search += (target.search ? "&" : "") + location.search.slice(1);
    if (!isLoop()) return location.replace(target.href);
  }

  // ---- Near pages

  const wordsOf = text => text.toLowerCase().slice(-MAX_COMPARED).match(/[\p{L}\p{N}]+/gu) || [];
  const lastPart = name => withoutIndex(name).split("/").pop();
  const pairsOf = text => new Set(Array.from(text + " ", (letter, at) => (text[at - 1] || " ") + letter));

  function sharedPairs(a, b) {
    const first = pairsOf(a), second = pairsOf(b);
    return 2 * [...first].filter(pair => second.has(pair)).length / (first.size + second.size);
  }

  // By the letters that must be added, dropped, changed or swapped, if those are few.
  function byTypos(a, b) {
    if (!a || Math.abs(a.length - b.length) > 2) return 0;
    let earlier, last, row = Array.from({ length: b.length + 1 }, (_, at) => at);
    for (let i = 1; i <= a.length; i++) {
      [earlier, last, row] = [last, row, [i]];
      for (let j = 1; j <= b.length; j++) {
        const swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
        row[j] = Math.min(last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] != b[j - 1]), swapped ? earlier[j - 2] + 1 : Infinity);
      }
    }
    return row[b.length] > 2 ? 0 : 1 - row[b.length] / Math.max(a.length, b.length);
  }

  const words = wordsOf(lastPart(names[0]).replace(/\.(html?|php|aspx?|rst|md|txt)\W*$/i, ""));

  const wanted = words.join(" "), whole = wordsOf(withoutIndex(names[0])).join(" ");

  // Above 0 for a page that is worth offering. Its name's last part counts most.
  function scoreOf(name, title) {
    const own = wordsOf(lastPart(name)).join(" "), all = wordsOf(withoutIndex(name));
    const known = [...all, ...wordsOf(title)];
    const found = words.filter(word => known.some(each => word.length > 3 ? each.startsWith(word) : each == word));
    const byWords = .7 * found.join("").length / words.join("").length;
    const isSame = names.some(each => loosely(each) == loosely(name));
    const likeness = isSame ? 1 : wanted ? Math.max(sharedPairs(wanted, own), byTypos(wanted, own), byWords) : 0;
    // Such as `_modules`, which repeats the names of other pages.
    const penalty = name[0] == "_" && path[0] != "_" ? .3 : 0;
    return likeness < .5 ? 0 : likeness + .3 * sharedPairs(whole, all.join(" ")) - penalty;
  }

  function nearPages() {
    const byName = new Map(pages.map(row => [row[0], row]));
    const scored = [
      ...pages.map(row => ({ row, score: scoreOf(row[0], row[1]) })),
      ...table.old.filter(row => has(site, row)).map(([old, page]) => ({ row: byName.get(page), score: scoreOf(old, "") - .05 })),
    ].filter(each => each.score > 0 && each.row && !isHere(urlOfRow(each.row))).sort((a, b) => b.score - a.score);
    const near = scored.filter(each => each.score > scored[0].score - .35).map(each => each.row);
    return [...new Set(near)].slice(0, MAX_OFFERS);
  }
  const urlOfRow = row => urlOf(site, folder, row[0]);

  // The other versions that have one of these pages, newest first.
  function elsewhere(wanted) {
    const rows = table.pages.filter(row => wanted.some(name => loosely(name) == loosely(row[0])));
    return table.sites.filter(other => other != site)
      .map(other => ({ other, row: rows.find(row => has(other, row)) })).filter(each => each.row);
  }

  // ---- The page. Text goes in as text, and never as markup.

  function element(name, properties, ...children) {
    const made = Object.assign(document.createElement(name), properties);
    made.append(...children);
    return made;
  }
  const link = (url, text) => element("a", { href: url.origin == location.origin ? url.href.slice(url.origin.length) : url.href }, text);
  const versionLink = ({ other, row }) =>
    link(withFragment(urlOf(other, other.folders[0], row[0])), other.folders[0].slice(0, -1));
  const paragraph = (...children) => element("p", {}, ...children);

  const short = address.length > 200 ? address.slice(0, 200) + "\u2026" : address;
  const shown = element("code", { className: "docutils literal" },
    ...short.split("/").flatMap(part => ["/", element("wbr"), part]).slice(2));
  const help = [];
  if ("removed" in answer) {
    const versions = elsewhere([...names, answer.removed.split("{*}").join(answer.stem)]);
    const last = versions.find(each => table.sites.indexOf(each.other) > table.sites.indexOf(site)) || versions[0];
    help.push(paragraph("The page at ", shown, " was removed."));
    if (last) help.push(paragraph("The last version that has it is ", versionLink(last), "."));
  } else {
    help.push(paragraph("There is no page at ", shown, "."));
    if (target && answer.sections && !isHere(target)) help.push(paragraph("It has moved to ", link(target, target.href), "."));
    const versions = elsewhere(names).slice(0, MAX_OFFERS).flatMap(each => [", ", versionLink(each)]);
    if (versions.length) help.push(paragraph("Other versions have this page: ", ...versions.slice(1), "."));
    const items = nearPages().map(row =>
      element("li", {}, link(urlOfRow(row), row[1] || row[0]), element("small", {}, folder + pathOf(site, row[0]))));
    if (items.length) help.push(paragraph("Were you looking for " + (items[1] ? "one of these?" : "this page?")), element("ul", {}, ...items));
  }
  if (pages.some(row => row[0] == "search")) {
    const field = element("input", { type: "search", name: "q", value: words.join(" ") });
    field.setAttribute("aria-label", "Search this site");
    help.push(element("form", { action: urlOfRow(["search"]).pathname }, field, element("button", {}, "Search")));
  }

  await parsed;
  let box = document.getElementById("not-found-help");
  if (!box) {
    const main = ["[role=main] article", "main article", "[role=main]", "main", "body"].map(each => document.querySelector(each)).find(Boolean);
    (main.querySelector("h1")?.closest("section") || main).append(box = element("div", { id: "not-found-help" }));
  }
  box.lang = "en";
  box.replaceChildren(...help);
})();
