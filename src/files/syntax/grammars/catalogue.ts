import type { Grammar } from "../languages.js";
import { C_FAMILY } from "./c-family.js";
import { JAVASCRIPT } from "./javascript.js";
import { bareType, childOfType, childrenOf, type NodeDescriber, field, named, type Rules } from "./rules.js";

const assignedTo =
  (targetType: string, kind: string): NodeDescriber =>
  (node) =>
    field(node, "left")?.type === targetType ? named(kind, "left")(node) : undefined;

const namedByChild =
  (kind: string, type: string): NodeDescriber =>
  (node) => {
    const name = childOfType(node, type)?.text;
    return name ? { name: name.replace(/^\$/, ""), kind } : undefined;
  };

const PYTHON: Rules = {
  declarations: {
    class_definition: named("class"),
    function_definition: named("function"),
    assignment: assignedTo("identifier", "variable"),
    type_alias_statement: named("type", "left"),
  },
  wrappers: ["decorated_definition", "expression_statement"],
  blocks: [
    "block",
    "if_statement",
    "elif_clause",
    "else_clause",
    "try_statement",
    "except_clause",
    "finally_clause",
    "with_statement",
    "match_statement",
    "case_clause",
  ],
  loops: ["for_statement", "while_statement"],
  decorators: ["decorator"],
};

const JAVA: Rules = {
  declarations: {
    class_declaration: named("class"),
    interface_declaration: named("interface"),
    enum_declaration: named("enum"),
    record_declaration: named("record"),
    annotation_type_declaration: named("annotation"),
    annotation_type_element_declaration: named("method"),
    method_declaration: named("method"),
    constructor_declaration: named("constructor"),
    compact_constructor_declaration: named("constructor"),
    enum_constant: named("constant"),
    variable_declarator: named("field"),
  },
  wrappers: ["field_declaration", "constant_declaration"],
  blocks: ["enum_body_declarations"],
  decorators: ["annotation", "marker_annotation"],
};

const goMethod: NodeDescriber = (node) => {
  const method = named("method")(node);
  const receiver = bareType(field(childrenOf(field(node, "receiver"))[0], "type"));
  return method && receiver ? { ...method, name: `${receiver}.${method.name}` } : method;
};

const goType: NodeDescriber = (node) => {
  const [description, type] = [named("type")(node), field(node, "type")];
  if (!description || !type) return description;
  if (type.type === "struct_type")
    return { ...description, kind: "struct", body: childOfType(type, "field_declaration_list") };
  return type.type === "interface_type" ? { ...description, kind: "interface", body: type } : description;
};

const GO: Rules = {
  declarations: {
    function_declaration: named("function"),
    method_declaration: goMethod,
    method_elem: named("method"),
    type_spec: goType,
    type_alias: named("type"),
    field_declaration: named("field"),
    const_spec: named("constant"),
    var_spec: named("variable"),
  },
  wrappers: ["type_declaration", "const_declaration", "var_declaration"],
  blocks: ["var_spec_list"],
  decorators: [],
};

const RUST: Rules = {
  declarations: {
    function_item: named("function"),
    function_signature_item: named("function"),
    struct_item: named("struct"),
    union_item: named("union"),
    enum_item: named("enum"),
    enum_variant: (node) => ({ name: field(node, "name")?.text ?? "", kind: "variant" }),
    trait_item: named("trait"),
    impl_item: (node) => ({ name: bareType(field(node, "type")) ?? "", kind: "impl", body: field(node, "body") }),
    mod_item: named("module"),
    type_item: named("type"),
    associated_type: named("type"),
    const_item: named("constant"),
    static_item: named("variable"),
    field_declaration: named("field"),
    macro_definition: named("macro"),
  },
  wrappers: [],
  blocks: ["foreign_mod_item", "declaration_list"],
  decorators: ["attribute_item"],
};

const prefixedMethod =
  (prefix: string, nameField: string): NodeDescriber =>
  (node) => ({ name: `${prefix}${field(node, nameField)?.text}`, kind: "method", body: field(node, "body") });

const C_SHARP: Rules = {
  declarations: {
    namespace_declaration: named("namespace"),
    file_scoped_namespace_declaration: named("namespace"),
    class_declaration: named("class"),
    struct_declaration: named("struct"),
    interface_declaration: named("interface"),
    record_declaration: named("record"),
    enum_declaration: named("enum"),
    delegate_declaration: named("delegate"),
    method_declaration: named("method"),
    local_function_statement: named("function"),
    constructor_declaration: named("constructor"),
    destructor_declaration: prefixedMethod("~", "name"),
    operator_declaration: prefixedMethod("operator", "operator"),
    indexer_declaration: (node) => ({ name: "this", kind: "property", body: field(node, "accessors") }),
    property_declaration: named("property"),
    event_declaration: named("event"),
    variable_declarator: named("field"),
  },
  wrappers: ["field_declaration", "event_field_declaration", "variable_declaration", "global_statement"],
  blocks: ["preproc_if", "preproc_else", "preproc_elif"],
  decorators: ["attribute_list"],
};

const RUBY_LABELS = ["string", "simple_symbol", "constant", "scope_resolution"];

/** `describe "carts" do` and `task :build do`. A block with no label, such as `included do`, counts if it holds methods. */
const rubyBlock: NodeDescriber = (node) => {
  const [block, first] = [field(node, "block"), childrenOf(field(node, "arguments"))[0]];
  if (!block) return undefined;
  const body = field(block, "body");
  if (first && RUBY_LABELS.includes(first.type))
    return { name: first.text.replaceAll(/^["':]|["']$/g, ""), kind: "call", body };
  const holdsMethods = childrenOf(body).some(({ type }) => type === "method" || type === "singleton_method");
  return holdsMethods ? { name: field(node, "method")?.text ?? "", kind: "call", body } : undefined;
};

/** `Point = Struct.new(:x) do` has methods as a class does. */
const rubyConstant: NodeDescriber = (node) => {
  const constant = assignedTo("constant", "constant")(node);
  return constant && { ...constant, body: field(field(field(node, "right"), "block"), "body") };
};

const RUBY: Rules = {
  declarations: {
    module: named("module"),
    class: named("class"),
    method: named("method"),
    singleton_method: named("method"),
    assignment: rubyConstant,
    call: rubyBlock,
  },
  // `private def total` is a call with the method as its argument.
  wrappers: ["call", "argument_list"],
  blocks: ["body_statement", "singleton_class", "if", "unless", "then", "elsif", "else", "begin", "rescue"],
  decorators: [],
};

const PHP: Rules = {
  declarations: {
    namespace_definition: named("namespace"),
    class_declaration: named("class"),
    interface_declaration: named("interface"),
    trait_declaration: named("trait"),
    enum_declaration: named("enum"),
    enum_case: named("constant"),
    function_definition: named("function"),
    method_declaration: named("method"),
    property_element: namedByChild("field", "variable_name"),
    const_element: namedByChild("constant", "name"),
  },
  wrappers: ["property_declaration", "const_declaration"],
  blocks: ["if_statement", "else_if_clause", "else_clause", "compound_statement", "colon_block"],
  decorators: ["attribute_list"],
};

export const RULES: Readonly<Record<Grammar, Rules>> = {
  typescript: JAVASCRIPT,
  tsx: JAVASCRIPT,
  javascript: JAVASCRIPT,
  python: PYTHON,
  java: JAVA,
  go: GO,
  rust: RUST,
  c: C_FAMILY,
  cpp: C_FAMILY,
  "c-sharp": C_SHARP,
  ruby: RUBY,
  php: PHP,
};
