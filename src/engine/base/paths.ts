/** For names with forward slashes, from the same folder. */
export function isAtOrBelow(root: string, name: string): boolean {
  return name === root || name.startsWith(`${root}/`);
}
