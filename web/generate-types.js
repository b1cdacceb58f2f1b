// Writes the API's types from the daemon's OpenAPI document. Only the type check needs them.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import openapiTypescript, { astToString } from "openapi-typescript";

const folder = "../daemon/openapi";
const parts = readdirSync(folder).map((name) => JSON.parse(readFileSync(`${folder}/${name}`)));
const merged = (pick) => Object.assign({}, ...parts.map(pick));
const results = merged((part) => part["x-results"]);
const schemas = {
  ...merged((part) => part.components?.schemas),
  // The daemon lists the codes only as it runs.
  ProblemCode: { type: "string" },
  Results: { type: "object", required: Object.keys(results), properties: results },
};
const types = await openapiTypescript(
  { openapi: "3.1.0", info: { title: "ptxtrack", version: "1" }, components: { schemas } },
  { rootTypes: true, rootTypesNoSchemaPrefix: true },
);
mkdirSync("generated", { recursive: true });
writeFileSync("generated/api.ts", astToString(types));
