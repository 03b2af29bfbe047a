export const TOKEN_TABLES = ``;
