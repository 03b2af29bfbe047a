export interface Git {
  close(): Promise<void>;
}

export async function openGit(_parts: object): Promise<Git> {
  return { close: async () => {} };
}
