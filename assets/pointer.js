// A mouse that happens to lie over the map or the V-plot must not hide an area that was asked for by name.

import { update } from "./view.js";

const NUDGE = 12; // pixels
let [latest, resting] = [[0, 0], null];

/** @param {any} event */
function follow({ clientX, clientY }) {
  latest = [clientX, clientY];
  if (resting && Math.hypot(clientX - resting[0], clientY - resting[1]) > NUDGE) resting = null;
}
for (const kind of ["pointermove", "pointerdown"]) addEventListener(kind, follow, true);

/** Ignore the mouse until it is moved on purpose. */
export function rest() {
  resting = latest;
  update({ hover: null });
}

export const pointAt = (area) => update({ hover: resting ? null : area });
