type Write = (fields: object, message: string) => void;

/** The operator's log. It never gets file content or credentials. Errors go in the field `err`. */
export interface Log {
  readonly debug: Write;
  readonly info: Write;
  readonly warn: Write;
  readonly error: Write;
}
