export interface Changes {
  close(): Promise<void>;
}

export async function openChanges(_parts: object): Promise<Changes> {
  return { close: async () => {} };
}
