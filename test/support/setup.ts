import { setFlagsFromString } from "node:v8";
import { afterAll } from "vitest";
import { cleanUpFile } from "./clean-up.js";

// Node 20 spends more time on optimising the code of a test than it wins back. With this, only hot loops qualify.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--ticks-before-optimization=50");

afterAll(cleanUpFile);
