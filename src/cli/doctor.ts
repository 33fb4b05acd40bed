import { checkUp } from './setup/checkup.js';
import { requireLinux } from './setup/platform.js';
import { surveyMachine } from './setup/survey.js';

export async function doctor(): Promise<number> {
  requireLinux();
  const checks = checkUp(await surveyMachine());
  for (const { verdict, topic, text, remedy } of checks) {
    const label = `${verdict.padEnd(7)}${topic.padEnd(15)}`;
    const lines = [text, ...(remedy ? [remedy] : [])].join('\n');
    console.log(label + lines.replaceAll('\n', `\n${' '.repeat(label.length)}`));
  }
  return checks.some((check) => check.verdict === 'fault') ? 1 : 0;
}
