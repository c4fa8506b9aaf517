/** Random choices that one seed always repeats. */
export class Dice {
  constructor(private state: number) {}

  chance(probability: number) {
    return this.random() < probability;
  }

  pick<T>(options: readonly T[]): T {
    return options[Math.floor(this.random() * options.length)];
  }

  /** Mulberry32. */
  private random() {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }
}
