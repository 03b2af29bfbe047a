const MIB = 1024 * 1024;

/** Every limit that a caller can meet. docs/limits.md is generated from these values and their comments. */
export const LIMITS = {
  /** Bytes in one request. A larger one gets 413 before it is parsed. */
  requestBytes: 16 * MIB,
  /** Bytes in a reply, as text and as structured content each. */
  replyBytes: 50_000,
  /** Bytes of content in one page of a reply, unless `PAGE_BYTES` or the client needs fewer. The rest of the reply is left for its other fields. */
  pageBytes: 44_000,
  /** Bytes of content in one page of text that costs many tokens, such as base64. */
  densePageBytes: 28_000,
  /** Characters shown of one line. */
  lineCharacters: 2_000,
  /** The largest `maxLines`. A larger value is lowered. */
  maxLines: 2_000,
  /** The largest `maxMatches`. A larger value is lowered. */
  maxMatches: 500,
  /** Bytes in a file to edit. Reading a window, searching, appending, moving and deleting work at any size. */
  editableBytes: 16 * MIB,
  /** Files in one transaction. A moved folder counts as one. */
  transactionFiles: 10_000,
  /** Seconds that one call may take. */
  callSeconds: 50,
  /** Seconds for which a repeated `requestId` returns the first result. */
  requestIdSeconds: 3_600,
  /** Characters in a path or a glob. */
  pathCharacters: 4_096,
  /** Names in a path. A deeper one can still be moved or deleted along with a folder above it. */
  pathDepth: 200,
  /** Items in one list of a call's arguments, or fields in one object. */
  argumentItems: 25_000,
  /** Values in all the arguments of one call. */
  argumentValues: 250_000,
  /** Characters in an agent's label or a principal's name. */
  nameCharacters: 64,
  /** Projects of one server. */
  projects: 200,
  /** Characters in source code, JSON or YAML to outline, find a symbol in, or check for syntax errors. */
  parsedCharacters: 2_000_000,
  /** Seconds to parse one file. */
  parseSeconds: 15,
  /** Bytes of memory to parse one file. */
  parseMemoryBytes: 128 * MIB,
  /** Bytes in an Office file, a PDF or a notebook to convert to text. */
  documentBytes: 32 * MIB,
  /** Bytes of XML unpacked from one Word or Excel file. Its pictures are never unpacked. */
  documentUnpackedBytes: 128 * MIB,
  /** Characters of text taken from one document. A note says where a longer one was cut. */
  documentCharacters: 8_000_000,
  /** Seconds to convert one document. */
  documentSeconds: 30,
  /** Bytes of memory to convert one document. */
  documentMemoryBytes: 128 * MIB,
  /** Files and folders in all that one transaction may keep versions of, as when a folder moves to another volume. */
  journaledEntries: 30_000,
  /** The largest `limit` of `history`. A larger value is lowered. */
  historyEntries: 200,
  /** Characters in a commit message. */
  commitMessageCharacters: 20_000,
  /** Bytes in a file that a commit takes in without a note. */
  largeFileBytes: 10 * MIB,
  /** The largest `limit` of git_log. A larger value is lowered. */
  logCommits: 500,
  /** Bytes in a list of files from git, which is about 400,000 changed files. */
  gitListBytes: 64 * MIB,
  /** Secret files, protected paths and repositories, with the folders above them, that the sandbox covers for one command. */
  sandboxCovers: 900,
  /** Seconds that a command, a check or a test run may take unless it asks for more. */
  commandSeconds: 600,
  /** The largest `timeoutSeconds` of a command, and the default for one in the background. */
  commandMaxSeconds: 28_800,
  /** Bytes in an ignored file or folder that a check or an isolated task borrows, unless it holds packages or is in `LENT_PATHS`. */
  lentBytes: 64 * MIB,
  /** Files in such a folder. */
  lentFiles: 2_000,
  /** Times that a landing is checked while the branch keeps moving. */
  landingTries: 3,
  /** Characters in a command line. */
  commandCharacters: 30_000,
  /** Bytes kept of the output of one command: its first eighth and its end. */
  commandKeptBytes: 2 * MIB,
  /** Bytes that a command may print before it is stopped. */
  commandOutputBytes: 256 * MIB,
  /** Commands that run at one time. */
  runningCommands: 16,
  /** Finished commands whose output is kept. */
  finishedCommands: 16,
  /** The largest `timeoutSeconds` of a hook. */
  hookMaxSeconds: 30,
  /** Minutes after which a client's own command that has not ended stops counting as an author of what changes. */
  ownCommandMinutes: 30,
  /** Steps in one `run_pipeline`. */
  pipelineSteps: 20,
  /** Bytes in one report of tests or coverage. */
  testReportBytes: 32 * MIB,
  /** Seconds that an access token from sign-in lasts. */
  accessTokenSeconds: 3_600,
  /** Days that a sign-in lasts without use. */
  refreshTokenDays: 90,
  /** Seconds for which a used refresh token may be sent again. Later use ends the sign-in. */
  refreshRetrySeconds: 60,
  /** Minutes that a pairing code, and an open approval page, last. */
  approvalMinutes: 15,
  /** Registered clients that nobody has approved. Past this the oldest is forgotten. */
  unapprovedClients: 1_000,
  /** Days that a registered client is kept if nobody approves it. */
  unapprovedClientDays: 7,
  /** Bytes in a client's registration or metadata document, and in its request for approval. */
  clientMetadataBytes: 8_192,
  /** Registrations and requests for approval a minute from one address. */
  signInStartsPerMinute: 60,
  /** The largest `limit` of a listing. A larger value is lowered. */
  listEntries: 1_000,
  /** The largest `context` of a search. A larger value is lowered. */
  contextLines: 10,
  /** Characters shown of one line in search results, around the hit. */
  matchCharacters: 400,
  /** Characters in a search query. */
  queryCharacters: 2_000,
  /** Office and PDF files in one search. The rest are counted as skipped. */
  searchedDocuments: 200,
  /** Bytes in an image that is shown as one. A larger one is described, and can be read as base64. */
  imageBytes: 3.5 * MIB,
  /** Paths in one call of `read_files` or `file_info`. */
  pathsAtOnce: 100,
  /** Sessions kept for one principal. Beyond it, the least used ones end. */
  sessionsPerPrincipal: 100_000,
  /** Wrong tokens a minute from one address, after which they get 429. A good token always passes. */
  failedAttemptsPerMinute: 30,
  /** Messages in one JSON-RPC batch. */
  batchMessages: 100,
  /** Seconds in which a request's headers must arrive. */
  headerSeconds: 20,
  /** Seconds in which a whole request must arrive. */
  requestSeconds: 120,
  /** Seconds that calls in flight get to finish at shutdown. A change that has begun to be applied always finishes. */
  shutdownSeconds: 7,
  /** Bytes in each of the four handoff files. */
  recordFileBytes: 4 * MIB,
  /** Characters in one text for the handoff tools, such as the details of a task, a note or a summary. */
  handoffTextCharacters: 20_000,
  /** Characters in the title of a task or a decision, and in a phase. */
  handoffTitleCharacters: 300,
  /** Characters in a question, and in an answer. */
  questionCharacters: 6_000,
  /** Options of one question. */
  questionOptions: 10,
  /** Open questions of one agent. */
  openQuestions: 20,
  /** Characters in the overview that `resume` gives, beside its questions. */
  resumeCharacters: 6_000,
  /** The largest `timeoutSeconds` of `wait_for_handoff`. A larger value is lowered. */
  waitSeconds: 45,
  /** Events kept for `wait_for_handoff`. */
  handoffEvents: 10_000,
  /** Edits in one `edit_files` call, or hunks in one patch. */
  editsPerCall: 20_000,
  /** Matches that one edit may replace in one file. */
  editMatches: 100_000,
  /** Failing edits reported at once. The edits after them are not tried. */
  reportedFailures: 25,
  /** Seconds that a `regex` edit may take on one file. */
  regexSeconds: 3,
  /** Files that a replace by `glob` may change with neither `expectedMatches` nor `force`. */
  unconfirmedFiles: 20,
  /** Matches that a replace by `glob` may change with neither `expectedMatches` nor `force`. */
  unconfirmedMatches: 200,
  /** Files of one change that are checked for new syntax errors. */
  syntaxCheckedFiles: 20,
  /** Wrong codes and tokens a minute from one address on the approval page, which then checks no more. */
  approvalAttemptsPerMinute: 10,
  /** Pixels along a side of an image that is shown as one. */
  imagePixels: 8_000,
  /** Bytes that one `undo` to a ref may write. */
  restoreBytes: 128 * MIB,
  /** Sign-ins under one name. Past this the one unused for longest ends. */
  grantsPerName: 100,
  /** Characters in the blueprint. */
  blueprintCharacters: 200_000,
  /** Bytes in the file of `importFrom`. */
  taskListBytes: MIB,
  /** Tasks in one call of `update_plan`, or in the file of `importFrom`. */
  tasksInOneCall: 2_000,
  /** Paths and globs in the `files` of one task. */
  taskFiles: 200,
  /** Files and folders that one listing or search looks at, not counting those inside ignored folders. */
  walkedEntries: 500_000,
  /** Bytes in an ignore file. A larger one has no effect on listing and search. */
  ignoreFileBytes: 64 * 1024,
  /** Globs, joined by commas, in one `glob` argument. */
  globsAtOnce: 30,
  /** Bytes in a file that undo covers when git or a command changes it. A larger one is named in the reply. */
  capturedBytes: 64 * MIB,
  /** Queries in one call of `find_symbols`. */
  symbolQueries: 20,
  /** Declarations listed for one query of `find_symbols`. */
  symbolMatches: 50,
  /** Lines of a definition that `find_symbols` shows. */
  definitionLines: 60,
  /** Files that one question to a language server may open or look through. */
  codeOpenFiles: 500,
  /** Levels that `code_hierarchy` and `analyze_code` follow. */
  codeHierarchyDepth: 6,
  /** Symbols that `code_hierarchy` and `analyze_code` visit in one call. */
  codeHierarchyNodes: 300,
  /** Seconds that a language server may take to start and import a project. */
  codeStartSeconds: 1_200,
  /** Refusals a minute that get their own line in the audit, for each principal and for all anonymous callers together. The rest are counted. */
  auditedRefusalsPerMinute: 120,
  /** Files that a switch, merge or pull may change and still have a `changeId`. A larger one is left to git to take back. */
  journaledSwitchFiles: 5_000,
  /** Minutes for which a one-time link to the dashboard works. */
  dashboardLinkMinutes: 15,
  /** Days for which a browser stays signed in to the dashboard. */
  dashboardSignInDays: 30,
  /** Browsers signed in to the dashboard, and unused links to it. One more ends the oldest. */
  dashboardSignIns: 20,
  /** Items that the dashboard shows in one list of the board. Its filter finds any task. */
  dashboardListItems: 2_000,
  /** Seconds for which events are gathered into one notification, and that the last one gets at shutdown. */
  notificationIntervalSeconds: 2,
  /** Bytes of lines in one notification, which counts the rest. ntfy makes an attachment of more than 4,096. */
  notificationBytes: 3_000,
  /** Characters in one line of a notification. */
  notificationLineCharacters: 400,
  /** Times that a notification is tried, with growing pauses that add up to about three minutes. */
  notificationTries: 5,
  /** Seconds that one try may take. */
  notificationSeconds: 10,
  /** Characters in the log of one run of `baton build`. Past it the older half goes. */
  runLogCharacters: 500_000,
  /** Runs that are kept, with their logs. */
  runsKept: 200,
  /** Seconds that a client gets to end by itself once its run has finished the task or asked a question. */
  runGraceSeconds: 20,
  /** Tasks that the runs of one task may add. */
  tasksAddedByRuns: 10,
  /** Runs in a row that end for a rate limit, or for one task's other obstacles, and use no attempt. */
  freeRuns: 20,
  /** Debug sessions that are open at one time. */
  debugSessions: 4,
  /** Breakpoints in one debug session. */
  debugBreakpoints: 100,
  /** Characters in the condition of a breakpoint or the path of a variable. */
  debugExpressionCharacters: 500,
  /** Threads, frames or variables in one page of `debug_inspect`. */
  debugPageItems: 200,
  /** Seconds that a debugged program may take to answer the debugger. */
  debugAnswerSeconds: 20,
  /** Bytes of compiled code in one hot swap. */
  debugSwapBytes: 16 * MIB,
  /** Bytes from which a request is large. Large ones are served in turn, so that together they hold no more than one request may. */
  largeRequestBytes: MIB / 2,
  /** Seconds that a large request waits for its turn before it gets 429. */
  largeRequestWaitSeconds: 30,
  /** Searches of folders that run at one time. More wait for their turn. */
  searchesAtOnce: 4,
  /** Git commands that run at one time, and as many again that use the network. More wait for their turn. */
  gitCommandsAtOnce: 8,
} as const;
