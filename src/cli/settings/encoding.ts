import { text } from "./setting.js";

export const ENCODING_SETTINGS = {
  defaultEncoding: {
    variable: "DEFAULT_ENCODING",
    about: "The encoding of files that are neither UTF-8 nor UTF-16, such as windows-1252.",
    parse: text,
  },
} as const;
