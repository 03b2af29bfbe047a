export interface Reader {
  close(): Promise<void>;
}

export async function openReader(_parts: object): Promise<Reader> {
  return { close: async () => {} };
}
