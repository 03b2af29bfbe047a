package baton.debug;

import com.sun.jdi.ObjectReference;
import java.util.Objects;

/** Java's operators on plain values. Whole numbers are `long`, and `==` compares texts by content. */
final class Operators {
  private Operators() {}

  static Expression combine(Expression left, String operator, Expression right) {
    return switch (operator) {
      case "&&" -> scope -> truth(left.valueIn(scope)) && truth(right.valueIn(scope));
      case "||" -> scope -> truth(left.valueIn(scope)) || truth(right.valueIn(scope));
      case "==" -> scope -> same(left.valueIn(scope), right.valueIn(scope));
      case "!=" -> scope -> !same(left.valueIn(scope), right.valueIn(scope));
      default -> scope -> calculate(number(left.valueIn(scope)), operator, number(right.valueIn(scope)));
    };
  }

  static boolean truth(Object value) {
    if (Values.plain(value) instanceof Boolean truth) return truth;
    throw Refusal.invalid(Previews.brief(value) + " is not true or false.", "Compare it with something.");
  }

  static boolean same(Object left, Object right) {
    if (left == null || right == null) return left == right;
    Object first = Values.plain(left);
    Object second = Values.plain(right);
    if (isNumeric(first) && isNumeric(second)) return (Boolean) calculate(number(first), "==", number(second));
    return Objects.equals(first, second);
  }

  static boolean equalsByContent(Object left, Object right) {
    if (left != null && !(Values.plain(left) instanceof ObjectReference)) return same(left, right);
    throw Refusal.invalid("equals() cannot be run on " + Previews.brief(left) + ".", "Compare fields instead.");
  }

  private static boolean isNumeric(Object plain) {
    return plain instanceof Number || plain instanceof Character;
  }

  private static Number number(Object value) {
    Object plain = Values.plain(value);
    if (plain instanceof Character character) return (long) character;
    if (plain instanceof Number number) return number;
    throw Refusal.invalid(Previews.brief(value) + " is not a number.", "Compare it with == or != instead.");
  }

  private static Object calculate(Number left, String operator, Number right) {
    if (left instanceof Long first && right instanceof Long second) return whole(first, operator, second);
    return real(left.doubleValue(), operator, right.doubleValue());
  }

  private static Object whole(long left, String operator, long right) {
    if (right == 0 && "/%".contains(operator)) throw Refusal.invalid("It divides by zero.", "Test the divisor first.");
    return switch (operator) {
      case "+" -> left + right;
      case "-" -> left - right;
      case "*" -> left * right;
      case "/" -> left / right;
      case "%" -> left % right;
      default -> real(Long.compare(left, right), operator, 0);
    };
  }

  private static Object real(double left, String operator, double right) {
    return switch (operator) {
      case "+" -> left + right;
      case "-" -> left - right;
      case "*" -> left * right;
      case "/" -> left / right;
      case "%" -> left % right;
      case "<" -> left < right;
      case "<=" -> left <= right;
      case ">" -> left > right;
      case ">=" -> left >= right;
      default -> left == right;
    };
  }
}
