export const RUN_SETTINGS = {} as const;

export const RUN_CONFIG = {};
