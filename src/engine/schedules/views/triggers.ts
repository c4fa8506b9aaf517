import cronstrue from 'cronstrue';
import { describeDay } from '../../base/dates';
import { needsBothDays } from '../state/cron';
import type { Trigger } from '../state/trigger';
import { describeMinutes } from './schedule';

const weekdayNames = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

export function describeTrigger(rule: Trigger): string {
  switch (rule.kind) {
    case 'daily': {
      const days = rule.weekdays.map((day) => weekdayNames[day - 1]).join(', ');
      return `${days || 'Every day'} at ${rule.time} (${rule.zone})`;
    }
    case 'monthly':
      return `Every month on ${dayText(rule.dayOfMonth)} at ${rule.time} (${rule.zone})`;
    case 'once':
      return `Once, on ${describeDay(rule.date)} at ${rule.time} (${rule.zone})`;
    case 'interval':
      return `Every ${describeMinutes(rule.minutes).replace(/^1 hour$/, 'hour')}`;
    case 'cron': {
      const logicalAndDayFields = needsBothDays(rule.cron);
      const words = cronstrue.toString(rule.cron, {
        use24HourTimeFormat: true,
        logicalAndDayFields,
      });
      const days =
        rule.cron.endsWith(' * * *') && /^At \d\d:\d\d[^,]*$/.test(words) ? ', every day' : '';
      return `${words}${logicalAndDayFields ? days : ', whichever comes'} (${rule.zone})`;
    }
    case 'branch':
      return `When ${rule.branch} moves${rule.fetch ? ', which Taskwright fetches' : ''}`;
  }
}

function dayText(day: number): string {
  if (day === 31) return 'its last day';
  return day > 28 ? `day ${day}, or February's last,` : `day ${day}`;
}
