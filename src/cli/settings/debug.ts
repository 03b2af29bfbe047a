export const DEBUG_SETTINGS = {} as const;

export const DEBUG_CONFIG = {};
