import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import which from 'which';
import { executable, tools } from '../paths.mjs';
import { installedVersion, installPackages, npm } from '../run.mjs';
import { installRipgrep } from './ripgrep.mjs';

// The oldest VS Code that the extension supports.
const version = '4.100.3';
const home = path.join(tools, 'code-server');
const server = path.join(home, 'node_modules', 'code-server');
const vscode = path.join(server, 'lib', 'vscode');

/** Does by hand what code-server's install script does, which refuses root and newer Nodes. */
export function installCodeServer() {
  if (process.env.TASKWRIGHT_CODE_SERVER) return;
  if (installedVersion(server) !== version) {
    console.log(`Installing code-server ${version}…`);
    // This argon2 comes prebuilt, and the server does not start without it.
    installPackages(home, {
      dependencies: { 'code-server': version },
      overrides: { argon2: '0.44.0' },
    });
  }
  for (const folder of [vscode, path.join(vscode, 'extensions')]) {
    // npm writes this file last, so an interrupted install is repeated.
    if (!fs.existsSync(path.join(folder, 'node_modules', '.package-lock.json'))) {
      npm(['install', '--omit=dev'], folder);
    }
  }
  const rg = path.join(vscode, 'node_modules', '@vscode', 'ripgrep', 'bin', executable('rg'));
  if (!fs.existsSync(rg)) fs.cpSync(fs.realpathSync(installRipgrep()), rg);
  compile('@vscode/spdlog', 'spdlog.node', 'output channels');
  compile('node-pty', 'pty.node', 'terminals');
}

/** The Node and the script that start code-server. */
export function codeServerProgram() {
  const prefix = process.env.TASKWRIGHT_CODE_SERVER;
  // conda-forge's shell wrapper splits arguments at spaces, so it is bypassed.
  const root = prefix ? path.resolve(prefix, 'share', 'code-server') : server;
  const entry = path.join(root, 'out', 'node', 'entry.js');
  if (!fs.existsSync(entry)) throw new Error(`code-server is not installed: ${entry} is missing.`);
  const bundled = prefix
    ? [path.join(root, 'lib', 'node'), path.resolve(prefix, 'bin', 'node')]
    : [];
  return { node: bundled.find((file) => fs.existsSync(file)) ?? process.execPath, entry };
}

function compile(name, addon, feature) {
  const folder = path.join(vscode, 'node_modules', name);
  const built = path.join(folder, 'build', 'Release', addon);
  const log = path.join(folder, 'failed-build.log');
  if (fs.existsSync(built)) return;
  if (!which.sync('c++', { nothrow: true })) {
    console.warn(`There is no C++ compiler, so code-server's ${feature} will not work.`);
    return;
  }
  if (!fs.existsSync(log)) {
    console.log(`Compiling ${name} for code-server's ${feature}…`);
    // npm 12 needs the second flag, and takes no list of names here. Only the named package is built.
    const flags = ['--ignore-scripts=false', '--dangerously-allow-all-scripts'];
    const { stdout, stderr } = spawnSync('npm', ['rebuild', name, ...flags], {
      cwd: vscode,
      // Optimising would take longer than it ever saves.
      env: { ...process.env, JOBS: 'max', CXXFLAGS: '-O0' },
      encoding: 'utf8',
    });
    // node-pty fails in a later step that is not needed, so the addon itself is the test.
    if (fs.existsSync(built)) return;
    fs.writeFileSync(log, `${stdout}${stderr}`);
  }
  console.warn(`code-server's ${feature} will not work. Read ${log}, and delete it to try again.`);
}
