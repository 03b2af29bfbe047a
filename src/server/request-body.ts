// What HTTP and stdio both do to a request before the SDK sees it.
import { isUtf8 } from "node:buffer";
import { isObject } from "../base/collections.js";
import { BatonError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import { decodeBytes } from "../base/text/codecs.js";
import { count } from "../base/wording.js";

/** Well above a call's limit, since this count is rough, and includes the nulls that some clients send for absent fields. */
const MOST_VALUES = 3 * LIMITS.argumentValues;
const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = Buffer.from('"\\,[{');

/** Why a body must not be parsed. Decoding would turn invalid bytes into U+FFFD, and parsing cannot be interrupted. */
export function faultOf(body: Buffer, charset = "utf-8"): BatonError | undefined {
  if (!decodesWhole(body, charset)) {
    return new BatonError(
      "ENCODING",
      "The request is not valid UTF-8, so nothing was done.",
      'Encode it as UTF-8. To write other bytes to a file, use write_file with encoding "base64".',
    );
  }
  if (body.length <= MOST_VALUES) return undefined;
  if (countValues(charset === "utf-8" ? body : Buffer.from(decodeBytes(body, charset))) <= MOST_VALUES)
    return undefined;
  const message = `One call takes at most ${count(LIMITS.argumentValues, "value")} in all its arguments.`;
  return new BatonError("TOO_LARGE", message, "Split the work over several calls.");
}

/** The `verify` option of Express's JSON parser. */
export function verifyBody(_request: unknown, _response: unknown, body: Buffer, charset: string): void {
  const fault = faultOf(body, charset);
  if (fault !== undefined) throw fault;
}

/** Some clients send `arguments: null` for a tool that takes none, which the SDK would refuse. */
export function dropNullArguments(body: unknown): void {
  for (const message of [body].flat()) {
    if (isObject(message) && isObject(message.params) && message.params.arguments === null)
      delete message.params.arguments;
  }
}

/** The parser also takes the other Unicode encodings. UTF-16 has no invalid bytes, only halves of characters. */
function decodesWhole(body: Buffer, charset: string): boolean {
  if (charset === "utf-8") return isUtf8(body);
  return charset.startsWith("utf-16") || !decodeBytes(body, charset).includes("\ufffd");
}

/** Roughly: the commas, lists and objects outside strings. */
function countValues(json: Buffer): number {
  let values = 0;
  let isInString = false;
  for (let index = 0; index < json.length; index++) {
    const byte = json[index];
    if (byte === BACKSLASH) index++;
    else if (byte === QUOTE) isInString = !isInString;
    else if (!isInString && (byte === COMMA || byte === BRACKET || byte === BRACE)) values++;
  }
  return values;
}
