import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { attachmentsAt } from '../../../../src/engine/adapters/store/attachments';

describe("A task's attachments", () => {
  let root: string;
  beforeEach(() => (root = fs.mkdtempSync(path.join(os.tmpdir(), 'taskwright-attachments-'))));
  afterEach(() => fs.rmSync(root, { recursive: true }));
  const store = () => attachmentsAt(path.join(root, 'store'), root);
  const put = (name: string, content: string | Buffer) => {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), content);
    return name;
  };

  it('are copies with names of their own, sorted by content into images, text and the rest', () => {
    const files = [
      put('a/image.png', 'one'),
      put('b/Image.PNG', Buffer.from([0xff, 0xd8, 0xff])),
      put('构建.log', 'é'),
      put('core', Buffer.from([0, 255])),
    ];
    const copies = store().copy('task', [...files, path.join(root, files[0])], []);
    put(files[0], 'changed');
    assert.deepEqual(
      copies.map(({ name, mime, bytes }) => [name, mime, bytes]),
      [
        ['image.png', 'text/plain', 3],
        ['Image-2.PNG', 'image/jpeg', 3],
        ['构建.log', 'text/plain', 2],
        ['core', undefined, 2],
      ],
    );
    assert.equal(fs.readFileSync(copies[0].file, 'utf8'), 'one');
    store().removeAll('task');
    assert.equal(fs.existsSync(copies[0].file), false);
  });

  it('take the same file once, and again when it has changed', () => {
    const known = store().copy('task', [put('a.txt', 'one')], []);
    assert.equal(store().copy('task', ['a.txt'], known)[0], known[0]);
    assert.equal(store().copy('task', [put('a.txt', 'two')], known)[0].name, 'a-2.txt');
  });

  it('are refused as a whole, with the file at fault or the limit', () => {
    const good = put('good.txt', 'x');
    fs.truncateSync(path.join(root, put('big.bin', '')), 20 * 2 ** 20 + 1);
    const many = Array.from({ length: 20 }, (_, index) => put(`n${index}`, 'x'));
    const cases: [string[], RegExp][] = [
      [['gone.png'], /There is no file .*gone\.png/],
      [['.'], /is not a file/],
      [['big.bin'], /big\.bin is too large.*20 MB/],
      [many, /at most 20 attachments/],
    ];
    for (const [files, message] of cases)
      assert.throws(() => store().copy('task', [good, ...files], []), { code: 'invalid', message });
    assert.equal(fs.existsSync(path.join(root, 'store')), false);
  });
});
