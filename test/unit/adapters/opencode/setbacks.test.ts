import assert from 'node:assert/strict';
import { describeFault } from '../../../../src/engine/adapters/opencode/faults';
import { setbackOf } from '../../../../src/engine/adapters/opencode/setbacks';

const now = Date.parse('2030-01-01T10:00:00Z');
const read = (fault: object) =>
  setbackOf({ type: 'APIError', message: '', ...fault }, { provider: 'p', now });

describe("A provider's failure", () => {
  for (const fault of [
    { status: 503, message: 'Service Unavailable' },
    { status: 503, message: 'No healthy upstream behind the load balancer' },
    { status: 502, message: 'The billing service did not answer' },
    { status: 429, message: 'Resource has been exhausted (e.g. check quota).' },
    { status: 429, message: 'Quota exceeded for requests per minute.' },
    { status: 529, message: 'Overloaded' },
    { status: 429, message: 'Too Many Requests' },
    { message: 'Unable to connect. Is the computer able to access the url?' },
    { type: 'provider.transport', message: 'The read failed.' },
  ])
    it(`is waited out: ${fault.message}`, () => assert.equal(read(fault)?.kind, 'outage'));

  for (const fault of [
    { status: 401, message: 'Bad key. Rate limit: try again in 5 minutes.' },
    { status: 403, message: 'Invalid API key. Limit reached, try again in 5 minutes.' },
    { status: 400, message: "This model's maximum context length is 200000 tokens." },
    { status: 404, message: 'The model is unavailable.' },
    { status: 402, message: 'Insufficient credits.' },
    {
      status: 429,
      message: 'You exceeded your current quota, please check your plan and billing details.',
    },
    { type: 'provider.no-route', message: 'Model unavailable: p/m' },
  ])
    it(`needs the user: ${fault.message}`, () => assert.equal(read(fault), undefined));

  for (const [fault, at] of [
    [{ message: 'Rate limit reached. Please try again in 1h2m3.5s.' }, '01T11:02:03.500'],
    [{ message: 'Rate limit reached. Please try again in 250ms.' }, '01T10:00:00.250'],
    [{ message: 'Usage limit reached. It will reset in 3 hours 5 minutes.' }, '01T13:05:00.000'],
    [{ message: 'Quota exceeded. Resets in 1 day, 2 hrs and 30 min' }, '02T12:30:00.000'],
    [{ message: 'Quota exceeded.', body: '{"retryDelay": "34s"}' }, '01T10:00:34.000'],
    [{ message: 'Limit reached.', body: '{"resets_in_seconds":600}' }, '01T10:10:00.000'],
    [{ message: 'Limit reached.', body: `{"resets_at":${now / 1000 + 60}}` }, '01T10:01:00.000'],
    [{ message: 'Quota exceeded.', retryAfterMs: 7_200_000 }, '01T12:00:00.000'],
    [{ message: 'Your quota resets at 2030-01-01T18:00:00.000Z.' }, '01T18:00:00.000'],
    [{ message: 'Your limit will reset at 2030-01-01 18:00:00+02:00' }, '01T16:00:00.000'],
    [
      {
        status: 400,
        message:
          'You have reached your API usage limits. You will regain access on 2030-01-03 at 00:00 UTC.',
      },
      '03T00:00:00.000',
    ],
    [{ message: 'Limit reached, resets 3pm (Europe/Paris)' }, '01T14:00:00.000'],
    [{ message: 'Your quota resets at 07:30 UTC.' }, '02T07:30:00.000'],
    [{ message: 'Your quota resets at 10:00:45 UTC.' }, '01T10:00:45.000'],
  ] as const)
    it(`names its reset: ${Object.values(fault).join(' ')}`, () => {
      const resetAt = read({ status: 429, ...fault })?.resetAt;
      assert.equal(new Date(resetAt ?? 0).toISOString(), `2030-01-${at}Z`);
    });

  it('is never shown as a stack trace', () => {
    const trace =
      '\n    at Provider.state (/$bunfs/root/chunk.js:2:4743)\n    at run (chunk.js:1:1)';
    for (const message of [
      'InterruptError: All fibers interrupted without error',
      'TypeError: x is null',
    ])
      assert.doesNotMatch(
        describeFault({ type: 'UnknownError', message: message + trace }),
        /chunk|fibers/,
      );
  });
});
