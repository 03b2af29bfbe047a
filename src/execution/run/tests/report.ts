export interface TraceFrame {
  readonly path: string;
  readonly line: number;
  readonly function?: string;
}

export interface TestFailure {
  /** Its class, suite or file. */
  readonly suite: string;
  readonly name: string;
  readonly message: string;
  /** Only those in the project, innermost first. */
  readonly frames: readonly TraceFrame[];
}

export interface Ratio {
  readonly covered: number;
  readonly total: number;
}

export interface FileCoverage {
  readonly path: string;
  readonly lines: Ratio;
  readonly branches: Ratio;
  /** Lines that never ran, such as `6, 12-14`. */
  readonly uncovered: string;
  /** Lines that ran, but not by every branch. */
  readonly partial: string;
}

export interface Coverage {
  readonly lines: Ratio;
  readonly branches: Ratio;
  readonly files: readonly FileCoverage[];
  /** The sum of the unchanged files, where only the changed ones are listed. */
  readonly others?: { readonly files: number; readonly lines: Ratio; readonly branches: Ratio };
}

export interface TestReport {
  readonly runner: string;
  /** How the tests were chosen, as a sentence. */
  readonly selection: string;
  /** False also when the runner failed outside any test. */
  readonly ok: boolean;
  readonly passed: number;
  readonly failed: number;
  readonly skipped: number;
  readonly failures: readonly TestFailure[];
  readonly coverage?: Coverage;
  readonly notes: readonly string[];
}
