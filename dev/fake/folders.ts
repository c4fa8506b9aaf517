export const projectFolder = '/project';

export const versionIn = (snapshot?: string | null) => Number(snapshot?.replace('files-', ''));

/** All the files of a working folder are one number, which every edit raises. */
export class FakeFolders {
  private readonly versions = new Map<string, number>();

  versionOf(directory = projectFolder) {
    return this.versions.get(directory) ?? 0;
  }

  snapshotOf(directory = projectFolder) {
    return `files-${this.versionOf(directory)}`;
  }

  edit(directory = projectFolder) {
    this.versions.set(directory, this.versionOf(directory) + 1);
  }

  fill(directory: string, snapshot: string) {
    this.versions.set(directory, versionIn(snapshot));
    return snapshot;
  }
}
