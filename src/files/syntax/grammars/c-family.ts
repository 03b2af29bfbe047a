import { childrenOf, type NodeDescriber, field, named, type Node, type Rules } from "./rules.js";

const NAMES = /identifier$|^(?:destructor_name|operator_name|operator_cast|template_function|primitive_type)$/;

/** Digs the name out of a declarator such as `*(*table[4])(int)`. It is a function's if `(` binds to it first. */
function declared(node: Node): { name: string; isFunction: boolean } | undefined {
  let isFunction = false;
  let current = field(node, "declarator");
  while (current && !NAMES.test(current.type)) {
    if (current.type !== "parenthesized_declarator") isFunction = current.type === "function_declarator";
    current = field(current, "declarator") ?? childrenOf(current).at(-1);
  }
  if (!current) return undefined;
  const name = current.text.replaceAll(/(?<!operator\s*<?)<[^<>]*>/g, "");
  return current.type === "operator_cast"
    ? { name: name.split("(")[0] ?? name, isFunction: true }
    : { name, isFunction };
}

const functionDefinition: NodeDescriber = (node) => {
  const name = declared(node)?.name;
  return name ? { name, kind: "function", body: field(node, "body") } : undefined;
};

const declaration =
  (kind: string): NodeDescriber =>
  (node) => {
    const found = declared(node);
    return (
      found && {
        name: found.name,
        kind: found.isFunction && kind !== "type" ? "prototype" : kind,
        body: field(field(node, "type"), "body"),
      }
    );
  };

/** Without a body, `struct point` only mentions the type. */
const defined =
  (kind: string): NodeDescriber =>
  (node) =>
    field(node, "body") && named(kind)(node);

const namespace: NodeDescriber = (node) =>
  named("namespace")(node) ?? { name: "(anonymous)", kind: "namespace", body: field(node, "body") };

/** For C and C++. */
export const C_FAMILY: Rules = {
  declarations: {
    function_definition: functionDefinition,
    declaration: declaration("variable"),
    field_declaration: declaration("field"),
    type_definition: declaration("type"),
    alias_declaration: named("type"),
    concept_definition: named("concept"),
    struct_specifier: defined("struct"),
    union_specifier: defined("union"),
    enum_specifier: defined("enum"),
    class_specifier: defined("class"),
    namespace_definition: namespace,
    preproc_def: named("macro"),
    preproc_function_def: named("macro"),
  },
  wrappers: ["template_declaration", "field_declaration", "friend_declaration"],
  blocks: [
    "preproc_if",
    "preproc_ifdef",
    "preproc_else",
    "preproc_elif",
    "preproc_elifdef",
    "linkage_specification",
    "declaration_list",
  ],
  decorators: ["attribute_declaration"],
};
