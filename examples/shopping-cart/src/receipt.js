import { total } from './cart.js';

export function receipt(items) {
  const lines = items.map((item) => `${item.quantity} x ${item.name} at ${dollars(item.price)}`);
  return [...lines, `Total: ${dollars(total(items))}`].join('\n');
}

function dollars(cents) {
  return `$${(cents / 100).toFixed(2)}`;
}
