type LogMethod = (fields: object, message: string) => void;

/** The operator's log. It never gets file content or credentials. Errors go in the field `err`. */
export interface Log {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}
