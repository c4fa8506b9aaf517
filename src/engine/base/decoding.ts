import { Refusal } from './errors';

/** Reads a text that a user has saved. Any other encoding than UTF-8 is refused, so that no text is garbled. */
export function decodeText(bytes: Uint8Array, name: string): string {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    // English in UTF-16 is valid UTF-8, with a zero beside each letter.
    if (!text.includes('\0')) return text;
  } catch {
    // Refused below.
  }
  throw notUtf8(name);
}

export function notUtf8(name: string): Refusal {
  return new Refusal(
    'invalid',
    `${name} is not UTF-8 text. It may be saved as UTF-16, which PowerShell's > writes, or as Windows-1252. Save it as UTF-8, and try again.`,
    { reason: 'not-utf-8' },
  );
}
