var table = JSON.parse(document.currentScript.dataset.compilerLinks);
function go() {
  var raw = location.hash.slice(1), name = raw;
  try { name = decodeURIComponent(raw) } catch (error) {}
  // What is live beats a move.
  if (raw && (document.getElementById(name) || document.anchors.namedItem(name))) return;
  var to = !raw ? table.to
    : {}.hasOwnProperty.call(table.sections, name) ? table.sections[name]
    : table.other && table.other.split("{}").join(raw);
  if (!to) return;
  var url = new URL(to, location.href);
  if (location.search && to[0] != "#") url.search += (url.search ? "&" : "") + location.search.slice(1);
  // No server is there to answer for a folder.
  if (url.protocol == "file:" && /\/$/.test(url.pathname)) url.pathname += table.index;
  location.replace(url.href);
  return true
}
