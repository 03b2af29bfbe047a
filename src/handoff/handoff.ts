export interface Handoff {
  close(): Promise<void>;
}

export async function openHandoff(_parts: object): Promise<Handoff> {
  return { close: async () => {} };
}
