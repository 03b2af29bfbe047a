export const CODE_SETTINGS = {} as const;

export const CODE_CONFIG = {};
