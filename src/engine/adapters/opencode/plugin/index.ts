// Runs inside OpenCode, and has no dependencies. It forwards and decides nothing.
import { server } from './v1';
import { setup } from './v2';

export default { id: 'taskwright', server, setup };
