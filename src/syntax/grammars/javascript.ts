import { childrenOf, type Describe, type Description, field, named, type Node, type Rules } from "./rules.js";

const FUNCTIONS = new Set(["arrow_function", "function_expression", "generator_function"]);
const TRANSPARENT = new Set(["parenthesized_expression", "as_expression", "satisfies_expression"]);

/** A name bound to a value is whatever the value is. */
function bound(name: string, value: Node | undefined, otherwise: string): Description {
  if (!value) return { name, kind: otherwise };
  if (TRANSPARENT.has(value.type)) return bound(name, childrenOf(value)[0], otherwise);
  if (FUNCTIONS.has(value.type)) return { name, kind: "function", body: field(value, "body") };
  if (value.type === "class") return { name, kind: "class", body: field(value, "body") };
  const argument = value.type === "call_expression" ? childrenOf(field(value, "arguments")).at(-1) : value;
  if (argument && FUNCTIONS.has(argument.type)) return { name, kind: otherwise, body: field(argument, "body") };
  return { name, kind: otherwise, body: argument?.type === "object" ? argument : undefined };
}

const unquoted = (node: Node): string => (node.type.endsWith("string") ? node.text.slice(1, -1) : node.text);

const binding =
  (kind: string): Describe =>
  (node) => {
    const name = field(node, "name") ?? field(node, "property") ?? field(node, "key");
    return name && !name.type.endsWith("_pattern") ? bound(unquoted(name), field(node, "value"), kind) : undefined;
  };

const pair: Describe = (node) => {
  const description = binding("field")(node);
  return description?.kind === "field" ? undefined : description;
};

const assignment: Describe = (node) => {
  const target = field(node, "left")?.text.replace(".prototype.", ".");
  const description = target ? bound(target, field(node, "right"), "variable") : undefined;
  return description?.kind !== "variable" || /^(?:module\.)?exports\b/.test(target ?? "") ? description : undefined;
};

/** `describe("carts", () => {…})` and `app.get("/cart", () => {…})` are the structure of many files. */
const call: Describe = (node) => {
  const [first, ...rest] = childrenOf(field(node, "arguments"));
  const callback = rest.find((argument) => FUNCTIONS.has(argument.type));
  if (first?.type.endsWith("string") && callback)
    return { name: unquoted(first), kind: "call", body: field(callback, "body") };
  const callee = field(node, "function");
  const invoked = callee?.type === "parenthesized_expression" ? bound("(anonymous)", callee, "call") : undefined;
  return invoked?.kind === "function" ? invoked : undefined;
};

const defaultExport: Describe = (node) => {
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
    module: named("namespace"),
    method_definition: named("method"),
    method_signature: named("method"),
    abstract_method_signature: named("method"),
    property_signature: named("field"),
    field_definition: binding("field"),
    public_field_definition: binding("field"),
    variable_declarator: binding("variable"),
    pair,
    assignment_expression: assignment,
    call_expression: call,
    export_statement: defaultExport,
  },
  wrappers: [
    "export_statement",
    "lexical_declaration",
    "variable_declaration",
    "ambient_declaration",
    "expression_statement",
  ],
  blocks: ["statement_block", "if_statement", "else_clause", "try_statement"],
  decorators: ["decorator"],
};
