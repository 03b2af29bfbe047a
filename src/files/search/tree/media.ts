const MEDIA = /\.(png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp[34]|mov|wav|zip|gz|jar|class|pyc|o|so|dll|exe|wasm)$/i;

/** Formats that hold no text to find, and are common enough that opening each would be felt. */
export const isMedia = (name: string): boolean => MEDIA.test(name);
