export interface Edits {
  close(): Promise<void>;
}

export async function openEdits(_parts: object): Promise<Edits> {
  return { close: async () => {} };
}
