// Runs inside OpenCode, and has no dependencies. It forwards and decides nothing.
import { server } from './opencode-1';
import { setup } from './opencode-2';

export default { id: 'taskwright', server, setup };
