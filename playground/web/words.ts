const numbers = new Intl.NumberFormat("en");

export const number = (amount: number): string => numbers.format(amount);

/** `1 host` or `2,304 hosts`. */
export function count(amount: number, noun: string): string {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** In the largest unit of which there are two. */
export function duration(seconds: number): string {
  const units = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
  const [unit, length] = units.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return count(Math.floor(seconds / length), unit);
}

/** Those of the facts that hold, on one line. */
export function facts(...all: (string | false | null | undefined)[]): string {
  return all.filter(Boolean).join(" · ");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
