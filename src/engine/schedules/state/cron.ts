import { CronExpressionParser } from 'cron-parser';

/** The days of the calendar and the times of day that a rule names. */
export interface Pattern {
  /** `date` is a midnight in UTC. */
  hasDate(date: Date): boolean;
  /** The times of day, in minutes from midnight and in order. */
  minutes: number[];
  /**
   * The rule is due whenever the clock reads one of its times: twice in a repeated hour, and never
   * in a skipped one.
   */
  followsClock: boolean;
}

const fieldNames = ['minute', 'hour', 'dayOfMonth', 'month', 'dayOfWeek'] as const;

export function cronPattern(cron: string): Pattern {
  const fields = cron.split(' ');
  const [minutes = [], hours = [], days = [], months = [], weekdays = []] = fields.map(valuesIn);
  const needsBoth = needsBothDays(cron);
  return {
    hasDate(date) {
      const [day, weekday] = [
        days.includes(date.getUTCDate()),
        weekdays.includes(date.getUTCDay()),
      ];
      return (
        months.includes(date.getUTCMonth() + 1) && (needsBoth ? day && weekday : day || weekday)
      );
    },
    minutes: hours.flatMap((hour) => minutes.map((minute) => hour * 60 + minute)),
    followsClock: /[*/]/.test(fields[1] ?? ''),
  };
}

/**
 * Throws for a field that cannot be read. The library gets one item at a time, because it refuses
 * lists that overlap, and February 31 even where a weekday would make the rule fire.
 */
export function valuesIn(field: string, index: number): number[] {
  const name = fieldNames[index] ?? 'minute';
  const values = field.split(',').flatMap((item) => {
    const alone = fieldNames.map((each) => (each === name ? item : '*')).join(' ');
    return CronExpressionParser.parse(alone).fields[name].values.map(Number);
  });
  return [...new Set(values.map((value) => (name === 'dayOfWeek' ? value % 7 : value)))].sort(
    (a, b) => a - b,
  );
}

/** As in cron, either the day of the month or the weekday is enough, unless one of them begins with `*`. */
export function needsBothDays(cron: string): boolean {
  const [, , day = '', , weekday = ''] = cron.split(' ');
  return day.startsWith('*') || weekday.startsWith('*');
}
