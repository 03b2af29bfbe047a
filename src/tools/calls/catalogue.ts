import * as z from "zod";
import { hasRole, type Principal } from "../../base/caller.js";
import { BatonError } from "../../base/errors.js";
import type { Tool, Toolset } from "../tool.js";
import { isForRun } from "./build-run-access.js";

/** A tool as `tools/list` shows it. */
export interface ToolListing {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly inputSchema: JsonSchema;
  readonly annotations: Readonly<Record<`${"readOnly" | "destructive" | "idempotent" | "openWorld"}Hint`, boolean>>;
}

/** A tool with all that derives from its definition. Schemas are made on first use, to keep the start quick. */
export class CatalogueEntry {
  private cachedInput: z.ZodObject | undefined;
  private cachedListing: ToolListing | undefined;

  constructor(
    readonly tool: Tool,
    readonly toolset?: Toolset,
  ) {}

  get input(): z.ZodObject {
    return (this.cachedInput ??= this.tool.input.safeExtend({ agent: z.string().optional() }));
  }

  get listing(): ToolListing {
    if (this.cachedListing !== undefined) return this.cachedListing;
    const { name, title, description, hints } = this.tool;
    const annotations = {
      readOnlyHint: hints.readOnly,
      destructiveHint: hints.destructive,
      idempotentHint: hints.idempotent,
      openWorldHint: hints.openWorld,
    };
    return (this.cachedListing = { name, title, description, inputSchema: inputSchemaOf(this.input), annotations });
  }
}

/** The tools that are switched on, in a fixed order, and who may use each. */
export class Catalogue {
  readonly entries: readonly CatalogueEntry[];
  private readonly byName: ReadonlyMap<string, CatalogueEntry>;

  constructor(
    toolsets: readonly Toolset[],
    private readonly readOnly: boolean,
  ) {
    this.entries = toolsets.flatMap((toolset) => toolset.tools.map((tool) => new CatalogueEntry(tool, toolset)));
    this.byName = new Map(this.entries.map((entry) => [entry.tool.name, entry]));
  }

  find(name: string): CatalogueEntry | undefined {
    return this.byName.get(name);
  }

  offers(name: string, principal: Principal): boolean {
    const entry = this.find(name);
    return entry !== undefined && this.objection(entry, principal) === undefined;
  }

  listFor(principal: Principal): ToolListing[] {
    return this.entries.filter((entry) => this.objection(entry, principal) === undefined).map(({ listing }) => listing);
  }

  authorise(entry: CatalogueEntry, principal: Principal): void {
    const objection = this.objection(entry, principal);
    if (objection !== undefined) {
      throw new BatonError("FORBIDDEN", objection, "Use the tools that are listed for you, or ask the owner.");
    }
  }

  private objection({ tool, toolset }: CatalogueEntry, principal: Principal): string | undefined {
    const { run } = principal;
    if (run !== undefined && !isForRun(run.job, tool, toolset)) {
      return `This credential is only for ${run.taskId}, which is yours already, and has no ${tool.name}.`;
    }
    if (!hasRole(principal, tool.needs)) {
      return `${tool.name} needs the role ${tool.needs}, and ${principal.name} has the role ${principal.role}.`;
    }
    if (toolset?.needsWholeWorkspace && principal.paths !== undefined) {
      return `${tool.name} cannot keep to path limits, and this credential has some.`;
    }
    return this.readOnly && !tool.hints.readOnly ? "The workspace is served read-only." : tool.objection?.(principal);
  }
}

/** The plain part of JSON Schema that every client accepts. */
export interface JsonSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  minimum?: number;
  maximum?: number;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: boolean | JsonSchema;
  required?: string[];
  items?: JsonSchema;
}

/** The schema that clients are shown, without what costs tokens and tells a model nothing. */
function inputSchemaOf(input: z.ZodObject): JsonSchema {
  const schema = z.toJSONSchema(input, {
    io: "input",
    override: ({ jsonSchema }) => {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      delete jsonSchema.minLength;
      delete jsonSchema.maxLength;
      delete jsonSchema.propertyNames;
    },
  });
  const { $schema: _dialect, ...rest } = schema;
  return rest as JsonSchema;
}
