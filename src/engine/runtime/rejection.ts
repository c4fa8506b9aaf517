/** Sent with a rejected permission. Without a message, OpenCode would end the turn instead. */
export const rejection =
  'The user refused this. Do not try to achieve it another way. Go on without it if you can, and otherwise say that you are blocked by it.';
