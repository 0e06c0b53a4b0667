// Reads an OpenAPI document from standard input and prints a TypeScript type for each of its
// schemas. `./dev generate` writes the output to src/api/schema.ts.
import { json } from "node:stream/consumers";
import { compile } from "json-schema-to-typescript";

const { components } = await json(process.stdin);
const names = Object.keys(components.schemas).sort();
const root = {
  components,
  properties: Object.fromEntries(
    names.map((name) => [name, { $ref: `#/components/schemas/${name}` }]),
  ),
};
for (const name of names) components.schemas[name].title = name;

process.stdout.write(
  await compile(root, "Schemas", {
    additionalProperties: false,
    bannerComment: "// Generated from /openapi.json by `./dev generate`. Do not edit.",
    style: { printWidth: 100 },
  }),
);
