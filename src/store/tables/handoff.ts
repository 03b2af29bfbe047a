export const HANDOFF_TABLES = ``;
