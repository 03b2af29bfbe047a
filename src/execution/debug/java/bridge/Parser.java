package baton.debug;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads the part of Java's expressions that has no effects. */
final class Parser {
  private static final String NAME = "\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*";
  private static final String NUMBER = "\\d[\\d_]*(?:\\.\\d+)?[lLfFdD]?";
  private static final String QUOTED = "\"(?:[^\"\\\\]|\\\\.)*+\"|'(?:[^'\\\\]|\\\\.)*+'";
  private static final Pattern TOKEN = Pattern.compile(String.join("|", NAME, NUMBER, QUOTED, "[=!<>]=|&&|\\|\\||\\S"));
  private static final List<Set<String>> LOOSEST_FIRST =
      List.of(
          Set.of("||"),
          Set.of("&&"),
          Set.of("==", "!="),
          Set.of("<", "<=", ">", ">="),
          Set.of("+", "-"),
          Set.of("*", "/", "%"));
  private static final String HELP =
      "Use variables, .field, [index], [\"key\"], literals, arithmetic, comparisons, !, && and ||. "
          + "No code is run, so the only calls are size(), length(), isEmpty(), get(x) and equals(x).";

  private final Queue<String> tokens = new ArrayDeque<>();

  private Parser(String text) {
    TOKEN.matcher(text).results().forEach(token -> tokens.add(token.group()));
  }

  static Expression parse(String text) {
    var parser = new Parser(text);
    Expression expression = parser.binary(0);
    if (!parser.tokens.isEmpty()) throw unexpected(parser.tokens.peek());
    return expression;
  }

  private Expression binary(int level) {
    if (level == LOOSEST_FIRST.size()) return unary();
    Expression left = binary(level + 1);
    while (!tokens.isEmpty() && LOOSEST_FIRST.get(level).contains(tokens.peek())) {
      left = Operators.combine(left, tokens.remove(), binary(level + 1));
    }
    return left;
  }

  private Expression unary() {
    if (take("-")) return Operators.combine(scope -> 0L, "-", unary());
    if (take("!")) {
      Expression operand = unary();
      return scope -> !Operators.truth(operand.valueIn(scope));
    }
    Expression path = primary();
    while (true) {
      if (take(".")) path = member(path);
      else if (take("[")) path = element(path, "]");
      else return path;
    }
  }

  private Expression member(Expression owner) {
    String name = next();
    if (!name.matches(NAME)) throw unexpected(name);
    if (!take("(")) return scope -> Members.field(owner.valueIn(scope), name);
    return switch (name) {
      case "size", "length" -> closed(scope -> Members.size(owner.valueIn(scope)), ")");
      case "isEmpty" -> closed(scope -> Members.size(owner.valueIn(scope)) == 0, ")");
      case "get" -> element(owner, ")");
      case "equals" -> {
        Expression other = closed(binary(0), ")");
        yield scope -> Operators.equalsByContent(owner.valueIn(scope), other.valueIn(scope));
      }
      default -> throw Refusal.invalid("The expression calls " + name + "().", HELP);
    };
  }

  private Expression element(Expression owner, String closing) {
    boolean byPosition = take("#");
    Expression key = closed(binary(0), closing);
    return scope -> Members.element(owner.valueIn(scope), Values.plain(key.valueIn(scope)), byPosition);
  }

  private Expression primary() {
    String token = next();
    if (token.equals("(")) return closed(binary(0), ")");
    if (token.equals("null")) return scope -> null;
    if (token.equals("true") || token.equals("false")) return scope -> token.equals("true");
    if (token.matches(NAME)) return scope -> scope.lookUp(token);
    try {
      Object literal = token.matches(QUOTED) ? text(token) : number(token.replace("_", ""));
      return scope -> literal;
    } catch (IllegalArgumentException unreadable) {
      throw unexpected(token);
    }
  }

  private static Object text(String token) {
    String text = token.substring(1, token.length() - 1).translateEscapes();
    return token.startsWith("'") && text.length() == 1 ? (Object) text.charAt(0) : text;
  }

  private static Object number(String token) {
    if (token.matches("\\d+[lL]?")) return Long.parseLong(token.replaceFirst("[lL]", ""));
    return token.matches(".*[fF]") ? (double) Float.parseFloat(token) : Double.parseDouble(token);
  }

  private Expression closed(Expression inner, String closing) {
    if (take(closing)) return inner;
    throw unexpected(next());
  }

  private boolean take(String token) {
    return token.equals(tokens.peek()) && tokens.remove() != null;
  }

  private String next() {
    if (tokens.isEmpty()) throw Refusal.invalid("The expression ends too early.", HELP);
    return tokens.remove();
  }

  private static Refusal unexpected(String token) {
    return Refusal.invalid("The expression has an unexpected " + token + ".", HELP);
  }
}
