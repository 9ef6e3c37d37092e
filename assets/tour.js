// The guided tour. It leaves the page usable, so that the reader can try each thing as it is explained.

import { byId, clamp } from "./dom.js";
import { choose, unpin, update, view } from "./view.js";

const GAP = 14;
const EXAMPLE_CONFIDENCE = 85;
let [target, example] = [null, null];

/** Beside the target if there is room, and otherwise above or below it. */
function position() {
  const [card, box] = [byId("tour"), target.getBoundingClientRect()];
  const { offsetWidth: width, offsetHeight: height } = card;
  const beside = box.left > width + 2 * GAP && box.height > 100;
  const left = beside ? box.left - width - GAP : box.left;
  const top = beside ? box.top : box.top > height + 2 * GAP ? box.top - height - GAP : box.bottom + GAP;
  card.style.left = `${scrollX + clamp(left, GAP, innerWidth - width - GAP)}px`;
  card.style.top = `${scrollY + clamp(top, GAP, innerHeight - height - GAP)}px`;
}

export function showStep(step) {
  update({ step, tab: "charts" });
  if (step) return;
  if (example !== null) unpin(example);
  example = null;
  byId("start-tour").focus();
}

function pointOut() {
  target?.classList.remove("toured");
  target = byId(byId("tour-title")?.dataset.target);
  if (!target) return;
  target.classList.add("toured");
  const data = view.first?.data;
  if (target.id === "wave-section" && data && !view.pins.length) {
    const distance = (area) => Math.abs(data.confidence[area] - EXAMPLE_CONFIDENCE);
    example = [...data.confidence.keys()].reduce((best, area) =>
      distance(area) < distance(best) ? area : best,
    );
    choose(example);
  }
  target.scrollIntoView({ block: "center" });
  position();
  byId("tour").querySelector(".primary").focus({ preventScroll: true });
}

export function mountTour() {
  new MutationObserver(pointOut).observe(byId("tour"), {
    childList: true,
    characterData: true,
    subtree: true,
  });
  addEventListener("resize", () => target && position());
}
