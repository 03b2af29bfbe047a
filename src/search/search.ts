export interface Search {
  close(): Promise<void>;
}

export async function openSearch(_parts: object): Promise<Search> {
  return { close: async () => {} };
}
