import { posix } from "node:path";
import { BatonError } from "../../base/errors.js";
import { LIMITS } from "../../base/limits.js";
import { showName } from "../../base/wording.js";
import { withoutEscapes } from "./brackets.js";

/** An absolute spelling of the root or of a mount. */
export interface Anchor {
  readonly absolute: string;
  /** The mount's name, or empty for the root. */
  readonly name: string;
}

export interface HostPlatform {
  readonly isWindows: boolean;
  /** Set under WSL, where people paste Windows paths to files that Linux knows by another name. */
  readonly wslDistribution?: string;
}

/** What Windows, and the FAT and exFAT disks of any system, do not allow in a name. */
export const RESERVED_CHARACTER = /[<>:"|?*\0-\x1f]/;

const DEVICE_NAME = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?$/i;
const DIRECTION_OVERRIDE = /[\u202a-\u202e\u2066-\u2069]/;

const split = (path: string): string[] => path.split("/").filter((segment) => segment !== "" && segment !== ".");

export function outsideWorkspace(suggestion = "Give a path relative to the root, such as src/app.ts."): BatonError {
  // The same words whatever the path, so that nothing is learnt about the host.
  return new BatonError("OUTSIDE_WORKSPACE", "The path leads outside the workspace.", suggestion);
}

/** Turns any accepted spelling into segments below the root, without touching the disk. */
export function parsePath(input: string, anchors: readonly Anchor[], host: HostPlatform): string[] {
  if (input.length > LIMITS.pathCharacters) throw invalidPath(`is longer than ${LIMITS.pathCharacters} characters`);
  if (input.includes("\0")) throw invalidPath("holds a NUL character");
  if (!input.isWellFormed()) throw invalidPath("holds half of a Unicode character");

  const path = fromWindowsView(withoutEscapes(input).replaceAll("\\", "/"), host);
  if (path === "/") return [];
  const isAbsolute = path.startsWith("/") || /^[a-z]:(\/|$)/i.test(path);
  const segments = isAbsolute ? belowAnchor(path, anchors, host) : split(posix.normalize(path));
  if (segments[0] === "..") throw outsideWorkspace();
  // The work of making a path's folders grows with the cube of their number.
  if (segments.length > LIMITS.pathDepth) throw invalidPath(`is more than ${LIMITS.pathDepth} names deep`);
  // Windows would open a device or a stream under such a name even for reading.
  if (host.isWindows) segments.forEach(checkNotMisleading);
  return segments;
}

function fromWindowsView(path: string, { wslDistribution }: HostPlatform): string {
  if (wslDistribution === undefined) return path;
  const [, distribution, inside] = /^\/\/wsl(?:\$|\.localhost)\/([^/]+)(\/.*)$/is.exec(path) ?? [];
  if (inside !== undefined && distribution?.toLowerCase() === wslDistribution.toLowerCase()) return inside;
  return path.replace(/^([a-z]):(?=\/)/i, (_, drive: string) => `/mnt/${drive.toLowerCase()}`);
}

function belowAnchor(path: string, anchors: readonly Anchor[], host: HostPlatform): string[] {
  const comparable = (segment = ""): string => (host.isWindows ? segment.toLowerCase() : segment).normalize("NFC");
  const isShare = (absolute: string): boolean => /^[\\/]{2}/.test(absolute);
  const segments = split(posix.normalize(path));
  let resemblesHostPath = !path.startsWith("/") || isShare(path);
  for (const { absolute, name } of anchors) {
    const prefix = split(absolute.replaceAll("\\", "/"));
    const matches = prefix.map((segment, index) => comparable(segment) === comparable(segments[index]));
    if (isShare(path) === isShare(absolute) && matches.every(Boolean)) {
      return [...split(name), ...segments.slice(prefix.length)];
    }
    resemblesHostPath ||= matches[0] === true;
  }
  if (resemblesHostPath || segments.length === 0) throw outsideWorkspace();
  throw outsideWorkspace(`Paths are relative to the root. Did you mean ${showName(segments.join("/"))}?`);
}

/** Refuses a name that no file should get on this system. */
export function checkNewName(name: string): void {
  checkNotMisleading(name);
  if (process.platform !== "win32") return;
  const [reserved] = RESERVED_CHARACTER.exec(name) ?? [];
  if (reserved !== undefined)
    throw invalidPath(`holds ${JSON.stringify(reserved)}, which Windows does not allow in a name`);
  // Node can make such a file, but most programs drop the ending, and can then neither open nor delete it.
  if (/[. ]$/.test(name))
    throw invalidPath(`holds ${showName(name)}, and on Windows a name cannot end in a dot or a space`);
}

/** Refuses a name that Windows would take for something else, or that shows as another name than it is. */
function checkNotMisleading(name: string): void {
  if (DEVICE_NAME.test(name)) throw invalidPath(`holds ${showName(name)}, which names a device on Windows`);
  if (name.includes(":")) throw invalidPath("holds a colon, which names a hidden stream on Windows");
  if (DIRECTION_OVERRIDE.test(name)) throw invalidPath("holds a character that overrides the direction of text");
}

function invalidPath(reason: string): BatonError {
  return new BatonError("INVALID_ARGUMENT", `The path ${reason}.`, "Choose another name.");
}
