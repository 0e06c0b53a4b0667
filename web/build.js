// Bundles the app into the gzipped files that the executable embeds.
// Usage: node build.js OUTPUT_DIRECTORY
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const outputDirectory = process.argv[2];
const readText = (path) => readFileSync(path, "utf8");
const computeSha256 = (text, encoding) => createHash("sha256").update(text).digest(encoding);

// The license texts are appended to the script, so every copy of the app includes them.
const licenses = [
  "preact/LICENSE",
  "lucide-preact/LICENSE",
  "@fontsource-variable/inter/LICENSE",
  "echarts/NOTICE",
  "echarts/LICENSE",
  "zrender/LICENSE",
].map((path) => `${path}\n\n${readText(join("node_modules", path)).replaceAll("*/", "* /")}`);

const { outputFiles } = await build({
  entryPoints: { app: "src/main.tsx" },
  outdir: outputDirectory,
  write: false,
  bundle: true,
  minify: true,
  target: ["es2022", "chrome123", "firefox120", "safari17.5"],
  loader: { ".woff2": "dataurl" },
  define: { "process.env.NODE_ENV": '"production"' },
  legalComments: "none",
  footer: { js: `/*\n${licenses.join("\n")}*/` },
});
// HTML parsing turns CRLF into LF, which would change an inline element's hash.
const getOutputText = (name) =>
  outputFiles.find((file) => file.path.endsWith(name)).text.replaceAll("\r\n", "\n");
const script = getOutputText("app.js");
const style = getOutputText("app.css");

const renderHtml = (head, body = "") =>
  readText("src/index.html")
    .replace("<!--head-->", () => head)
    .replace("<!--body-->", () => body);

const renderAssetTags = (root) =>
  `<link rel="stylesheet" href="${root}assets/app.css?v=${computeSha256(style, "hex").slice(0, 12)}">` +
  `<script defer src="${root}assets/app.js?v=${computeSha256(script, "hex").slice(0, 12)}"></script>`;

// A static export cannot send HTTP headers, so a meta element sets its content security policy.
const renderExportMetaTags = (kind, sources) =>
  `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; ${sources}; ` +
  `img-src data:; font-src data:; base-uri 'none'; form-action 'none'">` +
  `<meta name="testscope-saved" content="${kind}">`;

const buildCspHash = (text) => `'sha256-${computeSha256(text, "base64")}'`;

const files = {
  "app.js": script,
  "app.css": style,
  "served.html": renderHtml(renderAssetTags("/")),
  "site.html": renderHtml(
    renderExportMetaTags("site", "script-src 'self'; style-src 'self'; connect-src 'self'") +
      renderAssetTags(""),
  ),
  // The executable replaces the HTML comment with the exported API responses.
  "offline.html": renderHtml(
    renderExportMetaTags(
      "file",
      `script-src ${buildCspHash(script)}; style-src ${buildCspHash(style)}`,
    ) + `<style>${style}</style>`,
    `<!--responses--><script>${script}</script>`,
  ),
};

mkdirSync(outputDirectory, { recursive: true });
for (const [name, text] of Object.entries(files)) {
  writeFileSync(join(outputDirectory, `${name}.gz`), gzipSync(text, { level: 9 }));
}
