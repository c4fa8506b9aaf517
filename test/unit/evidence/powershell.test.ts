import assert from 'node:assert/strict';
import { kindOf } from '../../../src/engine/evidence/commands';
import { fromPowerShell } from '../../../src/engine/evidence/powershell';
import { maskIn, plainForm } from '../../../src/engine/evidence/shell-syntax';

describe('a PowerShell command', () => {
  for (const command of [
    '& "C:\\Program Files\\dotnet\\dotnet.exe" test',
    "$env:CI='1'; npm test",
    'cd app; if ($?) { npm test }',
    'Set-Location app && npm.cmd test 2>&1',
    '.\\gradlew.bat test',
    'cmd /c npm test',
    'npm run lint; if ($?) { npm test }',
    'pytest -k "a; b | c"',
  ]) {
    it(`is a check that counts: ${command}`, () => {
      const posix = fromPowerShell(command);
      assert.deepEqual([kindOf(posix), maskIn(posix)], ['check', undefined]);
    });
  }

  for (const command of [
    'try { npm test } catch { }',
    'pwsh -c "npm test | Select-Object -Last 5"',
    'npm test | Select-Object -Last 5',
    'npm test; Write-Host done',
    'npm test; if ($?) { echo a } else { echo b }',
    'npm test; if ($?) { echo a; echo b }; echo c',
    'npm test; exit 0',
    '$out = npm test',
    'npm test &',
    'powershell "npm test | select -last 5"',
    'pwsh -Com "npm test; echo done"',
    'cmd /c "npm test & echo done"',
    'iex "npm test; echo done"',
    'Start-Process npm test',
    'echo hi #&& npm test',
    'Write-Output "npm test"',
    'npm test "',
  ]) {
    it(`is no evidence: ${command}`, () => assert.ok(maskIn(fromPowerShell(command))));
  }

  it('is read as PowerShell when bash starts it', () => {
    assert.ok(maskIn('pwsh -NoProfile -c "npm test | Select-Object -Last 5"'));
    assert.equal(maskIn('pwsh -Command "npm test"'), undefined);
  });

  it('keeps the backslash of its folder', () => {
    assert.deepEqual(plainForm('cd packages\\api; if ($?) { npm test }', 'powershell'), {
      command: 'npm test',
      cd: 'packages/api',
    });
  });
});
