import type { Resource } from "./face.js";

export const RESOURCES: readonly Resource[] = [];
