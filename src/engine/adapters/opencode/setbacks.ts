// Tells the failures of a provider that pass by themselves from those that need the user.

import { DateTime } from 'luxon';
import { hour, minute, second } from '../../base/clock';
import type { Retry, Setback } from '../../model/runtime';
import { describeFault, type Fault, kindOfFault } from './faults';

const passingType = /^provider\.(transport|timeout|internal|rate-limit)$/;
const passingMessage =
  /overloaded|unavailable|at capacity|rate.?limit|too many requests|(internal|server).error|fetch failed|network.?error|(unable to|cannot) connect|connection (error|refused|lost|reset|was closed)|socket|terminated|timed? ?out|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT/i;
const aboutLimit = /quota|limit|credit|too many requests|exhausted/i;

/** `retry` is given when OpenCode itself means to ask again. */
export function setbackOf(
  fault: Fault,
  { provider, now, retry }: { provider: string; now: number; retry?: Retry },
): Setback | undefined {
  const { status, type, message } = fault;
  const cause = describeFault(fault);
  const kind = kindOfFault(fault);
  if (kind === 'cut-while-loading') return { kind: 'opencode', provider: 'OpenCode', cause };
  if (kind === 'key' || kind === 'no-route') return undefined;
  const isLimit = kind === 'rate-limit' || kind === 'quota' || aboutLimit.test(message);
  const planned = retry && retry.nextAt - now > minute ? retry.nextAt : undefined;
  const resetAt = (isLimit ? resetTimeIn(fault, now) : undefined) ?? planned;
  if (resetAt !== undefined) return { kind: 'limit', provider, cause, resetAt };
  if (kind === 'quota') return undefined;
  const passes =
    status === undefined || status === 200
      ? passingType.test(type) || passingMessage.test(message)
      : status >= 500 || status === 408 || status === 429;
  return retry || passes ? { kind: 'outage', provider, cause } : undefined;
}

/** OpenCode 2 caps the provider's own figure when it plans a retry, so the provider's words come first. */
function resetTimeIn({ message, body = '', retryAfterMs }: Fault, now: number): number | undefined {
  const text = `${message}\n${body}`;
  const delayMs = retryAfterMs ?? delayIn(text);
  const at = delayMs === undefined ? instantIn(text, now) : now + delayMs;
  return at !== undefined && Number.isFinite(at) ? Math.ceil(at) : undefined;
}

const units: Record<string, number> = { ms: 1, s: second, m: minute, h: hour, d: 24 * hour };
const amount = String.raw`(\d+(?:\.\d+)?) ?(ms|milli|[smhd])(?:ec(?:ond)?s?|seconds?|in(?:ute)?s?|(?:ou)?rs?|ays?)?(?![a-z])`;
const delay = new RegExp(
  String.raw`(?:again|retry|resets?|available|wait)\D{0,20}?((?:${amount}(?:,? ?(?:and )?))+)`,
  'i',
);

/** As in "try again in 1h2m3.5s", "will reset in 3 hours 5 minutes" and `"retryDelay": "34s"`. */
function delayIn(text: string): number | undefined {
  const [, seconds] = /"resets?_in_seconds"\s*:\s*(\d+)/.exec(text) ?? [];
  if (seconds) return Number(seconds) * second;
  const parts = delay.exec(text)?.[1]?.matchAll(new RegExp(amount, 'gi'));
  return (
    parts &&
    [...parts].reduce(
      (sum, [, number, unit = '']) => sum + Number(number) * (units[unit.toLowerCase()] ?? 1),
      0,
    )
  );
}

/** As in "resets at 2027-01-02T18:00:00Z", "regain access on 2027-02-01 at 00:00 UTC", "resets 3pm (Europe/Paris)" and `"resets_at": 1798912800`. */
function instantIn(text: string, now: number): number | undefined {
  const [, said = ''] = /(?:reset|again|access|retry|until)([^\n]{0,80})/i.exec(text) ?? [];
  const [, epoch] = /^[\w"]*\s*:\s*"?(\d{10})\d{0,3}\b/.exec(said) ?? [];
  if (epoch) return Number(epoch) * second;
  const [, zone = 'local'] = /\b(UTC|GMT|[A-Z][a-z]+\/[\w/]+)/.exec(said) ?? [];
  const [, day, time] =
    /(\d{4}-\d\d-\d\d)(?:T| at | )(\d\d:\d\d(?::[\d.]*\d)?(?:Z|[+-]\d\d:?\d\d)?)/.exec(said) ?? [];
  if (day) return DateTime.fromISO(`${day}T${time}`, { zone }).toMillis();
  const [, hours, minutes = 0, seconds = 0, half] =
    /^s? (?:at )?(\d\d?)(?=:\d\d| ?[ap]m)(?::(\d\d))?(?::(\d\d))? ?([ap]m)?/i.exec(said) ?? [];
  if (!hours) return undefined;
  const at = DateTime.fromMillis(now, { zone }).set({
    hour: half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours),
    minute: Number(minutes),
    second: Number(seconds),
    millisecond: 0,
  });
  // A request that comes right at that time may still be refused, and must not wait another day.
  return (at.toMillis() < now - hour ? at.plus({ days: 1 }) : at).toMillis();
}
