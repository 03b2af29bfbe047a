/** Whether this is a plain HTTP address on this machine, by one of the three names that OAuth clients use. */
export function isLoopbackUrl(address: unknown): boolean {
  if (typeof address !== "string" || !URL.canParse(address)) return false;
  const { protocol, hostname } = new URL(address);
  return protocol === "http:" && ["localhost", "127.0.0.1", "[::1]"].includes(hostname);
}
