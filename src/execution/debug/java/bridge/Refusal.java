package baton.debug;

import java.util.Map;

/** A failure whose cause is known. It reaches the agent as one of Baton's errors. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String code;
  private final String suggestion;

  Refusal(String code, String message, String suggestion) {
    super(message);
    this.code = code;
    this.suggestion = suggestion;
  }

  static Refusal invalid(String message, String suggestion) {
    return new Refusal("INVALID_ARGUMENT", message, suggestion);
  }

  static Refusal notFound(String message, String suggestion) {
    return new Refusal("NOT_FOUND", message, suggestion);
  }

  Map<String, Object> toJson() {
    return Json.object("code", code, "message", getMessage(), "suggestion", suggestion);
  }
}
