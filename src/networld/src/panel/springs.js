// Lays a graph out by springs. The game's own map uses it too.

/** @typedef {[x: number, y: number]} Spot */

/**
 * Moves the nodes a step towards rest. A node that has no spot yet is given one.
 * @param {Map<number, Spot>} spots
 * @param {number[]} nodes
 * @param {[number, number][]} edges
 * @param {number} heat the longest move, where an edge at rest is about 1 long
 */
export function relax(spots, nodes, edges, heat) {
  const bodies = new Map(
    nodes.map((node) => {
      const reach = Math.sqrt(1 + (node % 300));
      const spot = spots.get(node) ?? [reach * Math.cos(2.4 * node), reach * Math.sin(2.4 * node)];
      spots.set(node, spot);
      return [node, { spot, x: -0.15 * spot[0], y: -0.15 * spot[1] }];
    }),
  );
  for (const one of bodies.values()) {
    for (const { spot } of bodies.values()) {
      const [dx, dy] = [one.spot[0] - spot[0], one.spot[1] - spot[1]];
      one.x += dx / (dx * dx + dy * dy + 0.01);
      one.y += dy / (dx * dx + dy * dy + 0.01);
    }
  }
  for (const [one, other] of edges.map((edge) => edge.map((node) => bodies.get(node)))) {
    if (!one || !other) continue;
    const [dx, dy] = [0.5 * (other.spot[0] - one.spot[0]), 0.5 * (other.spot[1] - one.spot[1])];
    [one.x, one.y, other.x, other.y] = [one.x + dx, one.y + dy, other.x - dx, other.y - dy];
  }
  for (const { spot, x, y } of bodies.values()) {
    const share = Math.min(0.1, heat / (Math.hypot(x, y) + 1e-9));
    [spot[0], spot[1]] = [spot[0] + share * x, spot[1] + share * y];
  }
}

/**
 * Gives the function that fits these spots into a picture.
 * @param {Spot[]} spots
 * @param {number} width
 * @param {number} height
 * @param {number} margin
 * @returns {(spot: Spot) => Spot}
 */
export function fit(spots, width, height, margin) {
  const [across, down] = [width, height].map((size, axis) => {
    const values = spots.map((spot) => spot[axis]);
    const [least, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    /** @param {number} value */
    return (value) =>
      span > 0 ? margin + ((size - 2 * margin) * (value - least)) / span : size / 2;
  });
  return ([x, y]) => [across(x), down(y)];
}
