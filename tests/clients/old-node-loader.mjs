// The conformance suite imports globSync, which "fs" has from Node 22 on. Its server scenarios never
// call it, so older versions get an "fs" that merely has the name.
import fs from "node:fs";

const withName = 'export * from "node:fs"; export let globSync;';

export function resolve(specifier, context, next) {
  if (specifier === "fs" && !fs.globSync && context.parentURL.includes("/conformance/dist/")) {
    return { url: `data:text/javascript,${encodeURIComponent(withName)}`, shortCircuit: true };
  }
  return next(specifier, context);
}
