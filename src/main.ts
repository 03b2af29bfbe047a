#!/usr/bin/env node
// package.json maps this name to the joined build of cli/program.ts, which loads much faster than its many modules.
import { runCommandLine } from "#program";

await runCommandLine(process.argv);
