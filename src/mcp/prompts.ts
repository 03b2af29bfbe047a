import type { Prompt } from "./face.js";

export const PROMPTS: readonly Prompt[] = [];
