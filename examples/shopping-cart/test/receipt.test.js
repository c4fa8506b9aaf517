import assert from 'node:assert/strict';
import { test } from 'node:test';
import { receipt } from '../src/receipt.js';

test('a receipt lists the items, then the total', () => {
  assert.equal(
    receipt([{ name: 'Mug', price: 1200, quantity: 1 }]),
    '1 x Mug at $12.00\nTotal: $12.00',
  );
});
