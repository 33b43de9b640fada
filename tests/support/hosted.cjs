// Serves a folder on loopback as a hosted service would: node hosted.cjs HOST PACKAGES FOLDER PORT
// It does not start if the host's own parser rejects a line of _redirects.
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");

const [host, packages, folder, port] = process.argv.slice(2);
const load = createRequire(path.join(path.resolve(packages), "package.json"));
const rulesFile = path.join(folder, "_redirects");

function fileAt(pathname) {
  const file = path.join(folder, pathname);
  return fs.existsSync(file) && fs.statSync(file).isFile() ? file : null;
}

function typeOf(file) {
  return file.endsWith("html") ? "text/html" : "application/octet-stream";
}

function refuse(problems) {
  if (problems.length) throw new Error(problems.map((problem) => problem.message).join("\n"));
}

// The parser and the request handler are both Cloudflare's.
async function cloudflare() {
  load("sucrase/register/ts");
  const { parseRedirects } = load("./cloudflare-parser/metadata-generator/parseRedirects.ts");
  const { createMetadataObject } = load("./cloudflare-parser/metadata-generator/createMetadataObject.ts");
  // A bundled ES module in a package that does not say so.
  const handler = fs.readFileSync(load.resolve("./cloudflare-handler/dist/asset-server/handler.js"));
  const { generateHandler } = await import(`data:text/javascript;base64,${handler.toString("base64")}`);
  const redirects = parseRedirects(fs.readFileSync(rulesFile, "utf8"));
  refuse(redirects.invalid);
  const metadata = createMetadataObject({ redirects });
  return (url) =>
    generateHandler({
      request: new Request(url),
      metadata,
      logError: console.error,
      findAssetEntryForPath: async (pathname) => fileAt(pathname),
      getAssetKey: (file) => encodeURIComponent(file),
      negotiateContent: () => ({ encoding: null }),
      fetchAsset: async (key) => ({
        body: fs.readFileSync(decodeURIComponent(key)),
        contentType: typeOf(key),
      }),
    });
}

// The parser and the matcher are Netlify's. What follows a match is as its docs describe it.
async function netlify() {
  const parser = await import(pathToFileURL(load.resolve("@netlify/redirect-parser")));
  refuse((await parser.parseAllRedirects({ redirectsFiles: [rulesFile] })).errors);
  const matcher = await load("netlify-redirector").parsePlain(fs.readFileSync(rulesFile, "utf8"), {});
  return (url) => {
    const match = matcher.match({
      scheme: "http",
      host: url.host,
      path: url.pathname,
      query: url.search.slice(1),
      getHeader: () => "",
      getCookie: () => "",
    });
    const name = decodeURIComponent(url.pathname);
    const file = fileAt(name) || fileAt(`${name}.html`) || fileAt(`${name}/index.html`);
    if (match && (match.force || !file)) {
      const location = match.to.replace(/#|$/, (mark) => url.search + mark);
      return new Response(null, { status: match.status, headers: { location } });
    }
    if (!file) return new Response(null, { status: 404 });
    return new Response(fs.readFileSync(file), { headers: { "content-type": typeOf(file) } });
  };
}

({ cloudflare, netlify })[host]().then((answer) => {
  const server = http.createServer(async (request, response) => {
    const reply = await answer(new URL(request.url, `http://${request.headers.host}`));
    response.writeHead(reply.status, Object.fromEntries(reply.headers));
    response.end(Buffer.from(await reply.arrayBuffer()));
  });
  server.listen(Number(port), "127.0.0.1");
});
