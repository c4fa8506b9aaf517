import { startHarness } from '../dev/harness';
import { cast, finish, shell } from '../dev/model/moves';
import { type Figure, type Options, quantile, repeat, spread, timed } from './figure';

const commands = 30;

/** What the sandbox adds to a command that does nothing. The two modes take turns, so that both meet the same load. */
export async function sandbox({ runs, generation }: Options): Promise<Figure[]> {
  const harness = await startHarness({ generation });
  const askedAt: number[] = [];
  const script = cast({
    coordinator: [
      ...Array.from({ length: commands }, (_, index) => shell(`true ${index}`)),
      finish(),
    ],
  });
  const ways = {
    // From one model request to the next, which has all of the plugin's and the engine's part in it.
    "an agent's command": async () => {
      askedAt.length = 0;
      await harness.run((request) => (askedAt.push(performance.now()), script(request)), {
        workIn: 'worktree',
      });
      return quantile(
        askedAt.slice(1).map((at, index) => at - askedAt[index]),
        0.5,
      );
    },
    'a check': async () => {
      const check = () => harness.api.act({ kind: 'run-checks', checks: ['true'] });
      return quantile(await repeat(commands, () => timed(check)), 0.5);
    },
  };
  try {
    const figures: Figure[] = [];
    for (const [name, measure] of Object.entries(ways)) {
      const inMode = (mode: 'required' | 'off') => {
        harness.settings.sandbox = () => ({ mode, allowWrite: [] });
        return measure();
      };
      await inMode('required');
      const added = await repeat(
        runs,
        async () => (await inMode('required')) - (await inMode('off')),
      );
      figures.push({
        measure: `The sandbox adds to ${name}`,
        unit: 'ms',
        value: spread(...added),
        atMost: 30,
      });
    }
    return figures;
  } finally {
    await harness.dispose();
  }
}
