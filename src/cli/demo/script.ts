// What the demo's agents write: the part that a model would think up.

export const PLAN = {
  goal: "Let users of picomatch sort a list of paths in one call.",
  blueprint: "One small module in lib/ for each function, both exported from index.js.",
  tasks: [
    {
      id: "partition",
      title: "Add partition()",
      details: "partition(paths, glob) returns the paths that match, and the rest.",
      files: ["lib/partition.js", "partition.test.js"],
    },
    {
      id: "group",
      title: "Add group()",
      details: "group(paths, globsByName) returns the matching paths under each name.",
      files: ["lib/group.js", "group.test.js"],
    },
    {
      title: "Export both",
      dependsOn: ["partition", "group"],
      files: ["index.js"],
    },
  ],
};

export const DECISION = {
  title: "Keep the order of the input",
  context: "Callers pass lists that they have already sorted.",
  decision: "Neither function sorts, and neither removes duplicates.",
};

const PARTITION = `'use strict';

const picomatch = require('./picomatch');

module.exports = (paths, glob) => {
  const isMatch = picomatch(glob);
  return [paths.filter(path => isMatch(path)), paths.filter(path => !isMatch(path))];
};
`;

/** It sorts, against the decision. */
const GROUP = `'use strict';

const picomatch = require('./picomatch');

module.exports = (paths, globsByName) => {
  const groups = {};
  for (const [name, glob] of Object.entries(globsByName)) {
    const isMatch = picomatch(glob);
    groups[name] = paths.filter(path => isMatch(path)).sort();
  }
  return groups;
};
`;

const testOf = (name: string, args: string, expected: string, claim = "keeps the order"): string => `'use strict';

const assert = require('node:assert');
const { test } = require('node:test');
const ${name} = require('./lib/${name}');

test('${name} ${claim}', () => {
  assert.deepStrictEqual(${name}(['b.js', 'notes.md', 'a.js'], ${args}), ${expected});
});
`;

export const ADD_PARTITION = [
  { op: "write", path: "lib/partition.js", content: PARTITION },
  {
    op: "write",
    path: "partition.test.js",
    content: testOf("partition", "'*.js'", "[['b.js', 'a.js'], ['notes.md']]"),
  },
];

export const ADD_GROUP = [
  { op: "write", path: "lib/group.js", content: GROUP },
  { op: "write", path: "group.test.js", content: testOf("group", "{ code: '*.js' }", "{ code: ['b.js', 'a.js'] }") },
];

export const MEND_GROUP = { path: "lib/group.js", old_str: ".sort();", new_str: ";" };

const exportOf = (...names: string[]): object[] => [
  {
    op: "insert",
    path: "index.js",
    before: "module.exports = picomatch;",
    content: names.map((name) => `picomatch.${name} = require('./lib/${name}');\n`).join(""),
  },
];

export const EXPORT = exportOf("group", "partition");

export const NEXT_PLAN = {
  newGoal: true,
  goal: "Let users of picomatch count and test a list of paths.",
  tasks: [
    { id: "count", title: "Add count()", files: ["lib/count.js", "count.test.js"] },
    { id: "some", title: "Add some()", files: ["lib/some.js", "some.test.js"] },
    { title: "Export them", dependsOn: ["count", "some"], files: ["index.js"] },
  ],
};

const addFunction = (name: string, body: string, expected: string): object[] => [
  {
    op: "write",
    path: `lib/${name}.js`,
    content: `'use strict';\n\nconst partition = require('./partition');\n\nmodule.exports = (paths, glob) => ${body};\n`,
  },
  { op: "write", path: `${name}.test.js`, content: testOf(name, "'*.js'", expected, "looks at each path") },
];

/** By task. */
export const UNATTENDED_EDITS: Readonly<Record<string, readonly object[]>> = {
  T4: addFunction("count", "partition(paths, glob)[0].length", "2"),
  T5: addFunction("some", "partition(paths, glob)[0].length > 0", "true"),
  T6: exportOf("count", "some"),
};
