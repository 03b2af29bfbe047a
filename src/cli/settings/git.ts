export const GIT_SETTINGS = {} as const;
