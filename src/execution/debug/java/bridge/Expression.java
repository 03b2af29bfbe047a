package baton.debug;

/**
 * A condition, or the path of a variable. It only reads: no code of the program runs, so it can neither change nor hang
 * it. Its value is one of the JVM's, a class, or a plain one as `Values.plain` gives.
 */
interface Expression {
  Object valueIn(Scope scope);
}
