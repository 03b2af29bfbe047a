/**
 * The order of the folders of src/, and of those within each. A folder may import only from earlier rows, so two that
 * share a row know nothing of each other. "." stands for the files that lie directly in the folder.
 */
const LAYERS = {
  src: [["base"], ["files"], ["git"], ["execution"], ["project"], ["tools"], ["server"], ["cli"]],
  "src/base": [["."], ["text", "process"], ["store"]],
  "src/files": [["workspace"], ["syntax", "documents"], ["changes", "reading", "search"], ["edits"]],
  "src/execution": [["sandbox"], ["code"], ["run"], ["checks", "debug"]],
  "src/server": [["auth", "audit"], ["mcp", "dashboard", "notify"], ["http"]],
};

/** A later override replaces an earlier one's patterns, so each folder repeats what its parent is forbidden. */
function layerRules(parent, inherited = []) {
  return (LAYERS[parent] ?? []).flatMap((row, index, rows) =>
    row.flatMap((name) => {
      const forbidden = [...inherited, ...rows.slice(index).flat()].filter((other) => other !== name);
      const patterns = [{ regex: `^(\\.\\.?/)+(${forbidden.join("|")})/` }];
      const files = [name === "." ? `${parent}/*.ts` : `${parent}/${name}/**`];
      const rule = { files, rules: { "no-restricted-imports": ["error", { patterns }] } };
      return forbidden.length === 0 ? [] : [rule, ...layerRules(`${parent}/${name}`, forbidden)];
    }),
  );
}

export default {
  plugins: ["typescript", "import", "unicorn", "oxc", "node", "promise"],
  categories: { correctness: "error" },
  ignorePatterns: ["dist", "test/**/samples", "/workspace"],
  rules: {
    "import/no-cycle": "error",
    "import/no-duplicates": "error",
    "node/no-process-env": "error",
    "no-console": "error",
    eqeqeq: "error",
    "prefer-const": "error",
    "no-control-regex": "off",
    "max-lines": ["error", { max: 400 }],
    "max-depth": ["error", 4],
    "typescript/explicit-module-boundary-types": "error",
    "typescript/no-explicit-any": "error",
    "typescript/no-non-null-assertion": "error",
    "typescript/no-floating-promises": "error",
    "typescript/no-misused-promises": "error",
    "typescript/no-unsafe-assignment": "error",
    "typescript/no-unsafe-return": "error",
    "typescript/no-unsafe-argument": "error",
    "typescript/no-unsafe-member-access": "error",
    "typescript/no-unsafe-call": "error",
    "typescript/only-throw-error": "error",
    "typescript/switch-exhaustiveness-check": ["error", { considerDefaultExhaustiveForUnions: true }],
    "typescript/no-unnecessary-type-assertion": "error",
    "unicorn/prefer-node-protocol": "error",
  },
  overrides: [
    ...layerRules("src"),
    {
      files: ["src/cli/**", "src/*.ts", "test/**", "scripts/**", "bench/**", "*.js", "*.cjs", "*.mjs"],
      rules: { "node/no-process-env": "off" },
    },
    {
      files: ["test/**", "scripts/**", "bench/**", "*.js", "*.cjs", "*.mjs"],
      rules: {
        "no-console": "off",
        "typescript/explicit-module-boundary-types": "off",
        "typescript/no-explicit-any": "off",
        "typescript/no-non-null-assertion": "off",
        "typescript/no-unsafe-assignment": "off",
        "typescript/no-unsafe-return": "off",
        "typescript/no-unsafe-argument": "off",
        "typescript/no-unsafe-member-access": "off",
        "typescript/no-unsafe-call": "off",
        "typescript/no-unnecessary-type-assertion": "off",
        "typescript/restrict-template-expressions": "off",
        "typescript/require-array-sort-compare": "off",
      },
    },
  ],
};
