// Numbers, durations and times as people read them.

const UNITS = [[864e5, "d"], [36e5, "h"], [6e4, "min"], [1e3, "s"]];
const NUMBERS = new Intl.NumberFormat("en-US", {maximumFractionDigits: 2});
const TIMES = new Intl.DateTimeFormat(undefined, {dateStyle: "medium", timeStyle: "medium"});
const EXACT_TIMES = new Intl.DateTimeFormat(undefined, {
  year: "numeric", month: "short", day: "numeric",
  hour: "numeric", minute: "2-digit", second: "2-digit", fractionalSecondDigits: 3,
});

export const TIME_ZONE = TIMES.resolvedOptions().timeZone;

/** A dash stands for a number that is not known. */
export const number = value => value == null ? "–" : NUMBERS.format(value);

/** "1 job", "2 jobs". */
export const countOf = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** One unit, with a decimal only below ten: "0.4 ms", "1.5 s", "26 min". */
export function duration(millis) {
  const [size, unit] = UNITS.find(([size]) => millis >= size) ?? [1, "ms"];
  const count = millis / size;
  return `${number(Number(count.toFixed(count < 10 ? 1 : 0)))} ${unit}`;
}

/** An age that counts up in whole seconds: "8 s", "1 min 25 s". */
export function age(millis) {
  const seconds = Math.max(0, Math.round(millis / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds >= 3600 || seconds % 60 === 0) return duration(seconds * 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** "in 4 min" or "12 s ago", from two ISO-8601 times. */
export function relative(time, now) {
  const millis = Date.parse(time) - Date.parse(now);
  if (Number.isNaN(millis)) return "never"; // Beyond the years that a Date can hold.
  if (millis === 0) return "now";
  return millis > 0 ? `in ${duration(millis)}` : `${duration(-millis)} ago`;
}

/** In the browser's language and time zone. */
export function localTime(time) {
  const millis = Date.parse(time);
  return Number.isNaN(millis) ? "" : TIMES.format(millis);
}

/** As {@link localTime}, to the millisecond, from milliseconds since 1970. */
export function exactTime(millis) {
  return Number.isNaN(millis) ? "never" : EXACT_TIMES.format(millis);
}

/** The milliseconds in a duration as Java writes it, such as "PT1H30M". */
export function millisOf(isoDuration) {
  const [, hours = 0, minutes = 0, seconds = 0] = isoDuration.match(/^PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?$/);
  return (hours * 3600 + minutes * 60 + Number(seconds)) * 1000;
}
