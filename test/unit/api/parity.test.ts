import assert from 'node:assert/strict';
import path from 'node:path';
import ts from 'typescript';
import { repository } from '../../../dev/paths.mjs';
import { actions } from '../../../src/engine/api/actions';

/** For each client: the folders of its code, and why it lacks an action. */
const clients = {
  terminal: {
    folders: ['cli'],
    lacks: {
      'project note-save': 'A terminal holds no unsaved text, so it has no save to tell of.',
      'project save-depth': "It is one number in OpenCode's own config, which a shell can edit.",
    },
  },
  editor: {
    folders: ['commands', 'providers', 'webviews'],
    lacks: {
      'project hand-over': 'It is the narrower create-task that an MCP client is limited to.',
    },
  },
};

describe('Each action of the table', () => {
  const all = actions.map(([kind, { subject }]) => `${subject} ${kind}`);
  let program: ts.Program;

  before(function () {
    this.timeout(180_000);
    const { config } = ts.readConfigFile(path.join(repository, 'tsconfig.json'), (file) =>
      ts.sys.readFile(file),
    );
    const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, repository);
    program = ts.createProgram(fileNames, options);
  });

  for (const [client, { folders, lacks }] of Object.entries(clients))
    it(`is sent by the ${client}, or has a stated reason why not`, function () {
      this.timeout(180_000);
      const sent = actionsSentFrom(program, folders);
      assert.deepEqual(all.filter((action) => !sent.has(action)).sort(), Object.keys(lacks).sort());
    });
});

/**
 * Asks the compiler, so that a word in a message or a list of abilities does not count. An action is
 * sent where an object has its type. Where such an object could be any `TaskControl`, an action is
 * sent where its kind is passed as one.
 */
function actionsSentFrom(program: ts.Program, folders: string[]) {
  const checker = program.getTypeChecker();
  const api = program.getSourceFile(path.join(repository, 'src/engine/api/project.ts'))!;
  const [userAction, taskControl] = ['UserAction', 'TaskControl'].map((name) =>
    checker.getDeclaredTypeOfSymbol(
      checker.tryGetMemberInModuleExports(name, checker.getSymbolAtLocation(api)!)!,
    ),
  );
  const sent = new Set<string>();

  function noteObject(type: ts.Type) {
    if (!type.getProperty('kind') || !checker.isTypeAssignableTo(type, userAction)) return;
    const subject = ['task', 'schedule'].find((name) => type.getProperty(name)) ?? 'project';
    const kind = checker.getTypeOfSymbol(type.getProperty('kind')!);
    if (!checker.isTypeAssignableTo(taskControl, kind))
      for (const each of membersOf(kind))
        if (each.isStringLiteral()) sent.add(`${subject} ${each.value}`);
  }

  function visit(node: ts.Node) {
    if (ts.isObjectLiteralExpression(node))
      membersOf(checker.getTypeAtLocation(node)).forEach(noteObject);
    if (ts.isStringLiteral(node) && checker.getContextualType(node) === taskControl)
      sent.add(`task ${node.text}`);
    ts.forEachChild(node, visit);
  }

  const tops = folders.map((folder) => path.join(repository, 'src', folder, path.sep));
  for (const file of program.getSourceFiles())
    if (tops.some((top) => path.resolve(file.fileName).startsWith(top))) visit(file);
  return sent;
}

function membersOf(type: ts.Type) {
  return type.isUnion() ? type.types : [type];
}
