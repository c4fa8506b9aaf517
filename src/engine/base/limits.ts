export const limits = {
  titleLength: 60,
  textLength: 50_000,
  steps: 1_000,
  toolCallBytes: 1024 * 1024,
  clientMessageBytes: 4 * 1024 * 1024,
  commandOutputBytes: 16 * 1024,
  scheduleResults: 30,
  scheduleNotes: 100,
  minutesBetweenRuns: 5,
  intervalHours: 744,
  failedRuns: 3,
  runsSetAside: 5,
  commitsTold: 50,
  followedConversations: 32,
  followedCharacters: 64_000,
  patchCharacters: 100_000,
  handoutCharacters: 60_000,
  handoutFiles: 20,
  briefs: 200,
  attachments: 20,
  attachmentBytes: 20 * 1024 * 1024,
  quotes: 20,
  listedTasks: 50,
  playbookRoles: 20,
  playbookFields: 20,
  checks: 50,
  allowedPaths: 50,
  outageHours: 6,
  quotaDays: 7,
  comments: 200,
  commentedLines: 200,
  landedResults: 50,
  followedRounds: 10,
  failedChecksInRound: 5,
  logCharacters: 8_000,
  hostCommentCharacters: 8_000,
  pullRequestsInQuery: 50,
  hostPages: 20,
  repositoryFileBytes: 256 * 1024,
  storedFileBytes: 20 * 1024 * 1024,
  copiedBytes: 5 * 1024 ** 3,
  copiedFiles: 500_000,
  spareWorktrees: 6,
  spareWorktreeBytes: 10 * 1024 ** 3,
  spareWorktreeDays: 7,
  digestLines: 60,
  briefFileBytes: 100 * 1024 * 1024,
} as const;

export function tail(output: string): string {
  const bytes = Buffer.from(output.slice(-limits.commandOutputBytes));
  if (bytes.length <= limits.commandOutputBytes) return bytes.toString();
  return bytes
    .subarray(-limits.commandOutputBytes)
    .toString()
    .replace(/^\uFFFD+/, '');
}
