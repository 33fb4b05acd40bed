import { usageError } from '../../base/failure.js';
import { renderNote } from '../../render/note.js';
import { renderTable } from '../../render/table.js';
import { type Config, settings } from '../../session/config.js';
import type { Magic } from '../../session/magic.js';
import { didYouMean } from '../../base/nearest.js';

const names = Object.keys(settings) as (keyof Config)[];
const synonyms: Record<string, string> = { true: 'on', 1: 'on', yes: 'on', false: 'off', 0: 'off', no: 'off' };

function withSetting(config: Config, given: string, text: string | undefined): Config {
  const name = names.find((candidate) => candidate === given);
  if (!name) {
    const sentence = `There is no setting ${given}.${didYouMean(given, names)}`;
    throw usageError(sentence, `The settings are ${names.join(', ')}.`);
  }
  const choices: readonly string[] = settings[name].choices;
  const value = choices.find((choice) => [text, synonyms[text ?? '']].includes(choice));
  if (!value) throw usageError(`${name} must be ${choices.join(' or ')}.`);
  return { ...config, [name]: value };
}

export const config: Magic = {
  name: '%config',
  operands: '[NAME=VALUE...]',
  summary: 'Changes settings, or shows them.',
  details: names.map((name) => `${name}=${settings[name].choices.join('|')}: ${settings[name].help}`),
  run({ line, notebook, cell }) {
    if (/^[A-Z]\w*\.\w+\s*=/.test(line)) {
      return cell.emit({
        kind: 'display',
        data: renderNote("This is one of IPython's settings: it has no effect here."),
      });
    }
    const words = line.split(/[\s=]+/).filter(Boolean);
    let changed = notebook.settings.config;
    for (let i = 0; i < words.length; i += 2)
      changed = withSetting(changed, words[i] ?? '', words[i + 1]?.toLowerCase());
    notebook.commands.configure({ config: changed });
    if (words.length) return;

    const columns = ['setting', 'value', 'choices', 'meaning'].map((title) => ({ title, align: 'left' as const }));
    const rows = names.map((name) => [name, changed[name], settings[name].choices.join(', '), settings[name].help]);
    cell.emit({ kind: 'display', data: renderTable({ columns, rows }) });
  },
};
