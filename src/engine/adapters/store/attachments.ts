import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { uniq } from 'lodash-es';
import { messageOf, refuseField, WriteFailed } from '../../base/errors';
import { limits } from '../../base/limits';
import { oneLine } from '../../base/prose';
import type { Attachments } from '../../model/ports';
import type { Attachment } from '../../model/runtime';

/** Those that providers take, by how they begin. One that only has an image's name would fail every request. */
const imageTypes = {
  'image/png': /^\x89PNG/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/gif': /^GIF8[79]a/,
  'image/webp': /^RIFF.{4}WEBP/s,
};

/** A relative path is from `directory`. */
export function attachmentsAt(root: string, directory: string): Attachments {
  const folderOf = (task: string): string => path.join(root, 'attachments', task);
  return {
    copy(task, files, known) {
      const contents = new Map<Attachment, Buffer>();
      const attachments = uniq(files.map((file) => path.resolve(directory, file))).map((source) => {
        const content = read(source);
        const taken = [...known, ...contents.keys()];
        const same = known.find(
          ({ name, file }) =>
            name === nameOf(source) && fs.existsSync(file) && fs.readFileSync(file).equals(content),
        );
        if (same) return same;
        if (taken.length >= limits.attachments)
          refuse(`A task can have at most ${limits.attachments} attachments.`);
        const name = freeName(nameOf(source), taken);
        const file = path.join(folderOf(task), name);
        const attachment = { name, file, bytes: content.length, mime: mimeOf(content) };
        contents.set(attachment, content);
        return attachment;
      });
      try {
        for (const [{ file }, content] of contents) {
          fs.mkdirSync(folderOf(task), { recursive: true, mode: 0o700 });
          fs.writeFileSync(file, content, { flush: true, mode: 0o600 });
        }
      } catch (error) {
        throw new WriteFailed(error);
      }
      return attachments;
    },
    removeAll: (task) => fs.rmSync(folderOf(task), { recursive: true, force: true }),
  };
}

function refuse(message: string): never {
  refuseField('attachments', message);
}

function read(file: string): Buffer {
  const attempt = <T>(work: () => T): T => {
    try {
      return work();
    } catch (error) {
      refuse(`${file} cannot be attached. ${messageOf(error)}`);
    }
  };
  const stats = attempt(() => fs.statSync(file, { throwIfNoEntry: false }));
  if (!stats) refuse(`There is no file ${file} to attach.`);
  if (!stats.isFile()) refuse(`${file} is not a file, so it cannot be attached.`);
  if (stats.size > limits.attachmentBytes)
    refuse(
      `${file} is too large. An attachment can be at most ${limits.attachmentBytes / 2 ** 20} MB.`,
    );
  return attempt(() => fs.readFileSync(file));
}

function nameOf(file: string): string {
  return oneLine(path.basename(file)) || 'attachment';
}

/** Every pasted screenshot is called image.png, and some disks ignore case. */
function freeName(wanted: string, taken: Attachment[]): string {
  const { name, ext } = path.parse(wanted);
  const isTaken = (each: string): boolean =>
    taken.some((other) => other.name.toLowerCase() === each.toLowerCase());
  let free = wanted;
  for (let number = 2; isTaken(free); number++) free = `${name}-${number}${ext}`;
  return free;
}

function mimeOf(content: Buffer): string | undefined {
  const start = content.toString('latin1', 0, 12);
  const [image] = Object.entries(imageTypes).find(([, mark]) => mark.test(start)) ?? [];
  return image ?? (isUtf8(content) && !content.includes(0) ? 'text/plain' : undefined);
}
