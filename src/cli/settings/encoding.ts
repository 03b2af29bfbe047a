import { encodingNamed } from "../../base/text/codecs.js";

function encoding(value: string): string {
  const name = encodingNamed(value);
  if (name === undefined) throw new Error("must name an encoding, such as windows-1252, shift_jis, gbk or big5");
  return name;
}

export const ENCODING_SETTINGS = {
  defaultEncoding: {
    variable: "DEFAULT_ENCODING",
    about: "The encoding of files that are neither UTF-8 nor UTF-16, such as windows-1252.",
    parse: encoding,
  },
} as const;
