// Labels for many names that are much alike, such as a cluster's hosts.

const LONGEST = 20;

function sharedLength(names: string[][]): number {
  const [first = []] = names;
  const differs = first.findIndex((piece, i) => names.some((name) => name[i] !== piece));
  return differs < 0 ? first.length : differs;
}

/** Long names lose the start and the end that all of them share, in whole words and numbers. */
export function shortened(names: string[]): string[] {
  if (names.every((name) => name.length <= LONGEST)) return names;
  const pieces = names.map((name) => name.match(/\d+|\p{L}+|./gu) ?? []);
  const start = names.length > 1 ? sharedLength(pieces) : 0;
  const end = names.length > 1 ? sharedLength(pieces.map((name) => name.slice(start).reverse())) : 0;
  return pieces.map((name) => {
    const own = name.slice(start, name.length - end).join("") || name.join("");
    // What is left may differ at either end.
    const cut = own.length > LONGEST ? `${own.slice(0, 8)}…${own.slice(9 - LONGEST)}` : own;
    return (start > 0 ? "…" : "") + cut;
  });
}

/** Which of `count` places get a label, where labels must be `stride` apart. Those `wanted` always do. */
export function labelled(count: number, wanted: number[], stride: number): Set<number> {
  const places = new Set(wanted);
  for (let place = 0; place < count; place += stride) {
    if (wanted.every((other) => Math.abs(other - place) >= stride)) places.add(place);
  }
  return places;
}
