const WORD = /\w+/g;

/** Tells which paths an answer names. The words are indexed, since a long answer is asked about many files. */
export class Mentions {
  private readonly words: Set<string>;
  private readonly known = new Map<string, boolean>();

  constructor(private readonly answer: string) {
    this.words = new Set(answer.match(WORD));
  }

  /** The path may follow a slash, as in a full path, and may end a sentence. One that ends in a slash may go on. */
  has(path: string): boolean {
    if (!(path.match(WORD) ?? []).every((word) => this.words.has(word))) return false;
    if (!this.known.has(path)) {
      const end = path.endsWith('/') ? '' : String.raw`(?![\w/-]|\.\w)`;
      const pattern = new RegExp(String.raw`(?<![\w.-])${path.replace(/\W/g, '\\$&')}${end}`);
      this.known.set(path, pattern.test(this.answer));
    }
    return this.known.get(path)!;
  }
}
