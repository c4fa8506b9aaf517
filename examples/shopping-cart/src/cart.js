/** Returns a new cart. Adding a product that is already there raises its quantity. */
export function addItem(items, product, quantity = 1) {
  if (!Number.isInteger(quantity) || quantity < 1) {
    throw new RangeError('The quantity must be a positive whole number.');
  }
  if (!items.some((item) => item.name === product.name)) {
    return [...items, { ...product, quantity }];
  }
  return items.map((item) =>
    item.name === product.name ? { ...item, quantity: item.quantity + quantity } : item,
  );
}

/** What the customer pays, in cents. */
export function total(items) {
  return items.reduce((sum, item) => sum + item.price, 0);
}
