export const OAUTH_TABLES = ``;
