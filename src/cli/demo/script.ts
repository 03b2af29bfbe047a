// What the demo's agents write: the part that a model would think up.

export const PLAN = {
  goal: "Let users of picomatch sort a list of paths in one call.",
  blueprint: "One small module in lib/ for each function, both exported from index.js.",
  tasks: [
    {
      id: "partition",
      title: "Add partition()",
      details: "partition(paths, glob) returns the paths that match, and the rest.",
      files: ["lib/partition.js"],
    },
    {
      id: "group",
      title: "Add group()",
      details: "group(paths, globsByName) returns the matching paths under each name.",
      files: ["lib/group.js"],
    },
    {
      title: "Export and test both",
      dependsOn: ["partition", "group"],
      files: ["index.js", "lists.test.js"],
    },
  ],
};

export const DECISION = {
  title: "Keep the order of the input",
  context: "Callers pass lists that they have already sorted.",
  decision: "Neither function sorts, and neither removes duplicates.",
};

export const PARTITION = `'use strict';

const picomatch = require('./picomatch');

module.exports = (paths, glob) => {
  const isMatch = picomatch(glob);
  return [paths.filter(path => isMatch(path)), paths.filter(path => !isMatch(path))];
};
`;

export const GROUP = `'use strict';

const picomatch = require('./picomatch');

module.exports = (paths, globsByName) => {
  const groups = {};
  for (const [name, glob] of Object.entries(globsByName)) {
    const isMatch = picomatch(glob);
    groups[name] = paths.filter(path => isMatch(path));
  }
  return groups;
};
`;

const TEST = `'use strict';

const assert = require('node:assert');
const { test } = require('node:test');
const { group, partition } = require('.');

const paths = ['b.js', 'notes.md', 'a.js'];

test('partition keeps the order', () => {
  assert.deepStrictEqual(partition(paths, '*.js'), [['b.js', 'a.js'], ['notes.md']]);
});

test('group names each list', () => {
  assert.deepStrictEqual(group(paths, { docs: '*.md', none: '*.c' }), { docs: ['notes.md'], none: [] });
});
`;

export const EXPORT_AND_TEST = [
  {
    op: "insert",
    path: "index.js",
    before: "module.exports = picomatch;",
    content: "picomatch.group = require('./lib/group');\npicomatch.partition = require('./lib/partition');\n",
  },
  { op: "write", path: "lists.test.js", content: TEST },
];
