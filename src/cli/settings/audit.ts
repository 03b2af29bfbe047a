export const AUDIT_SETTINGS = {} as const;
