import { once } from 'lodash-es';

export interface FoundSecret {
  /** Such as "github", from the name of the rule that found it. */
  kind: string;
  text: string;
  /** The offset of `text` in what was scanned. */
  at: number;
}

/** Most runners never publish anything, so secretlint is loaded on need. */
const secretlint = once(async () => {
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  // The profiler keeps a record of every scan for as long as the process lives.
  secretLintProfiler.setEnabled(false);
  const config = {
    rules: rules
      // That rule obeys a comment in the file, which a model could write.
      .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
      .map((rule) => ({ id: rule.meta.id, rule, options: { enableIDScanRule: true } })),
  };
  return { lintSource, config };
});

/** Some rules go by the `name` of the file that the text is from. */
export async function scanForSecrets(content: string, name = 'text'): Promise<FoundSecret[]> {
  const { lintSource, config } = await secretlint();
  const ext = /\.[^./]*$/.exec(name)?.[0];
  const { messages } = await lintSource({
    source: { content, filePath: name, ext, contentType: 'text' },
    options: { config, noPhysicFilePath: true },
  });
  return messages.map(({ ruleId, range: [from, to], data }) => {
    // The range of an AWS key has the key's length, but begins at its variable's name.
    const [text = content.slice(from, to)] = Object.values({ ...data }).filter(
      (value): value is string =>
        typeof value === 'string' && value.length === to - from && content.includes(value, from),
    );
    return { kind: ruleId.replace(/^.*-rule-/, ''), text, at: content.indexOf(text, from) };
  });
}
