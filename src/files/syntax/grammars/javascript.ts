import { childrenOf, type NodeDescriber, type NodeDescription, field, named, type Node, type Rules } from "./rules.js";

const FUNCTIONS = new Set(["arrow_function", "function_expression", "generator_function"]);
const TRANSPARENT = new Set(["parenthesized_expression", "as_expression", "satisfies_expression"]);

const RUNS_ITS_OBJECT = new Set(["call", "apply", "then", "catch", "finally"]);
const ANONYMOUS = "(anonymous)";

const argumentsOf = (call: Node): Node[] => childrenOf(field(call, "arguments"));

/** The function that a call runs on the spot, as in `(() => {…})()` and `(function () {…}).call(this)`. */
function invokedBy(node: Node | undefined): Node | undefined {
  if (!node || FUNCTIONS.has(node.type)) return node;
  if (TRANSPARENT.has(node.type)) return invokedBy(childrenOf(node)[0]);
  if (node.type === "member_expression") {
    return RUNS_ITS_OBJECT.has(field(node, "property")?.text ?? "") ? invokedBy(field(node, "object")) : undefined;
  }
  if (node.type !== "call_expression") return undefined;
  const callee = field(node, "function");
  const invoked = invokedBy(callee);
  if (!invoked || callee?.type === "member_expression") return invoked;
  // A UMD wrapper only hands on the function that it is given, which is the module.
  const given = argumentsOf(node).map(
    (argument) => (TRANSPARENT.has(argument.type) && childrenOf(argument)[0]) || argument,
  );
  const factory = given.findLast(({ type }) => FUNCTIONS.has(type));
  return factory && factory.endIndex - factory.startIndex > invoked.endIndex - invoked.startIndex ? factory : invoked;
}

/** The value that nested calls wrap, as in `memo(forwardRef(() => {…}))`. */
function innermost(value: Node | undefined): Node | undefined {
  return value?.type === "call_expression" ? (invokedBy(value) ?? innermost(argumentsOf(value).at(-1))) : value;
}

/** Describes a name by the value that is bound to it: a function, a class, or else the given kind. */
function bound(name: string, value: Node | undefined, otherwise: string): NodeDescription {
  if (!value) return { name, kind: otherwise };
  if (TRANSPARENT.has(value.type)) return bound(name, childrenOf(value)[0], otherwise);
  if (FUNCTIONS.has(value.type)) return { name, kind: "function", body: field(value, "body") };
  if (value.type === "class") return { name, kind: "class", body: field(value, "body") };
  const argument = innermost(value);
  if (argument && FUNCTIONS.has(argument.type)) return { name, kind: otherwise, body: field(argument, "body") };
  return { name, kind: otherwise, body: argument?.type === "object" ? argument : undefined };
}

const unquoted = (node: Node): string => (node.type.endsWith("string") ? node.text.slice(1, -1) : node.text);

const binding =
  (kind: string): NodeDescriber =>
  (node) => {
    const name = field(node, "name") ?? field(node, "property") ?? field(node, "key");
    return name && !name.type.endsWith("_pattern") ? bound(unquoted(name), field(node, "value"), kind) : undefined;
  };

/** For what may have its name in quotes, as `declare module "shop"` has. */
const quotable =
  (kind: string): NodeDescriber =>
  (node) => {
    const name = field(node, "name");
    return name && { name: unquoted(name), kind, body: field(node, "body") };
  };

const pair: NodeDescriber = (node) => {
  const description = binding("field")(node);
  return description?.kind === "field" ? undefined : description;
};

const assignment: NodeDescriber = (node) => {
  const target = field(node, "left")?.text.replace(".prototype.", ".");
  const description = target ? bound(target, field(node, "right"), "variable") : undefined;
  return description?.kind !== "variable" || /^(?:module\.)?exports\b/.test(target ?? "") ? description : undefined;
};

/** `describe("carts", () => {…})` and `app.get("/cart", () => {…})` are the structure of many files. */
const labelledCall: NodeDescriber = (node) => {
  const [first, ...rest] = argumentsOf(node);
  const callback = rest.find((argument) => FUNCTIONS.has(argument.type));
  if (!first?.type.endsWith("string") || !callback) return undefined;
  return { name: unquoted(first) || ANONYMOUS, kind: "call", body: field(callback, "body") };
};

function isStructure(statement: Node): boolean {
  if (statement.type !== "expression_statement") return /(?:function|class)_declaration$/.test(statement.type);
  return childrenOf(statement).some((child) => labelledCall(child) !== undefined);
}

/** Other callbacks count only where they hold structure, as in `define([…], function () {…})` or `describe(Cart, …)`. */
const unlabelledCall: NodeDescriber = (node) => {
  const invoked = invokedBy(node);
  const body = field(invoked ?? argumentsOf(node).findLast(({ type }) => FUNCTIONS.has(type)), "body");
  return invoked || childrenOf(body).some(isStructure) ? { name: ANONYMOUS, kind: "function", body } : undefined;
};

const defaultExport: NodeDescriber = (node) => {
  const value = field(node, "value");
  return value && bound("default", value, "variable");
};

/** Also the rules for TypeScript, whose grammar extends this one. */
export const JAVASCRIPT: Rules = {
  declarations: {
    function_declaration: named("function"),
    generator_function_declaration: named("function"),
    function_signature: named("function"),
    class_declaration: named("class"),
    abstract_class_declaration: named("class"),
    interface_declaration: named("interface"),
    enum_declaration: named("enum"),
    type_alias_declaration: named("type"),
    internal_module: named("namespace"),
    module: quotable("namespace"),
    method_definition: quotable("method"),
    method_signature: quotable("method"),
    abstract_method_signature: named("method"),
    property_signature: quotable("field"),
    field_definition: binding("field"),
    public_field_definition: binding("field"),
    variable_declarator: binding("variable"),
    pair,
    assignment_expression: assignment,
    call_expression: (node) => labelledCall(node) ?? unlabelledCall(node),
    export_statement: defaultExport,
  },
  wrappers: [
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "ambient_declaration",
    "expression_statement",
    "parenthesized_expression",
    "unary_expression",
    "await_expression",
  ],
  blocks: [
    "statement_block",
    "if_statement",
    "else_clause",
    "try_statement",
    "catch_clause",
    "finally_clause",
    "sequence_expression",
  ],
  decorators: ["decorator"],
};
