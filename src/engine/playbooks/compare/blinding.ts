/** Models call themselves and their makers by names that their ids need not hold. */
const wellKnown =
  'anthropic claude openai chatgpt gpt codex gemini gemma deepmind llama mistral qwen alibaba deepseek grok xai kimi moonshot glm zhipu minimax copilot';

/** Parts of model ids that are also everyday words, and tell nothing alone. */
const everyday =
  'air api base chat cloud code coder fast flash free high instruct large latest lite local low max medium mini model nano next open plus preview pro small test thinking turbo vision';

/** Hides what would tell a judge whose work this is. `models` are "provider/id". */
export function blind(text: string, models: string[], folders: string[]): string {
  const partsOf = (name: string): string[] => name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const wholeNames = models.flatMap((model) => [model, ...model.split('/')]).map(partsOf);
  const words = [
    ...models.flatMap((model) => model.toLowerCase().match(/\p{L}{3,}/gu) ?? []),
    ...wellKnown.split(' '),
  ];
  const names = [...wholeNames.map((parts) => parts.join('[-_./: ]?')), ...words]
    .filter((name) => name && !everyday.split(' ').includes(name))
    .sort((a, b) => b.length - a.length);
  const version = String.raw`(?:[-_. ]?v?\d+\p{L}?)*`;
  const pattern = new RegExp(
    String.raw`(?<![\p{L}\p{N}])(?:${names.join('|')})${version}(?!\p{L})`,
    'giu',
  );
  return folders
    .reduce((rest, folder) => rest.replaceAll(folder, '.'), text)
    .replace(pattern, '[hidden]')
    .replace(/\[hidden\](?:[-_./ ]?\[hidden\])+/g, '[hidden]');
}
