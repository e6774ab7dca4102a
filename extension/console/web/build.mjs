// Writes dist/, which the collector embeds. The same sources and lockfile give the same bytes.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const { metafile, outputFiles } = await build({
  entryPoints: { app: "src/main.tsx" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  legalComments: "none",
  metafile: true,
  write: false,
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []),
);
const licenses = [...packages].sort().map((folder) => {
  const { name, version } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file`);
  return `${name} ${version}\n\n${readFileSync(`${folder}/${file}`, "utf8").trim()}\n`;
});

// The folder is never empty, or a Go build that runs meanwhile would fail.
const kept = new Set(readdirSync("static"));
cpSync("static", "dist", { recursive: true });
for (const entry of readdirSync("dist")) if (!kept.has(entry)) rmSync(`dist/${entry}`);
for (const { path, contents } of outputFiles) writeFileSync(path, contents);
writeFileSync("dist/licenses.txt", `The console's pages include these libraries.\n\n${licenses.join(`\n${"-".repeat(80)}\n\n`)}`);
