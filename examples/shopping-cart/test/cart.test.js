import assert from 'node:assert/strict';
import { test } from 'node:test';
import { addItem, total } from '../src/cart.js';

const tea = { name: 'Tea', price: 450 };
const mug = { name: 'Mug', price: 1200 };

test('an empty cart costs nothing', () => {
  assert.equal(total([]), 0);
});

test('adding a product again raises its quantity', () => {
  assert.deepEqual(addItem(addItem([], tea), tea, 2), [{ ...tea, quantity: 3 }]);
});

test('a quantity below one is refused', () => {
  assert.throws(() => addItem([], tea, 0), RangeError);
});

test('the total counts every unit', () => {
  assert.equal(total(addItem(addItem([], tea, 3), mug)), 2550);
});
