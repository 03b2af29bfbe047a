export const CHANGE_SETTINGS = {} as const;
