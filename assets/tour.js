// The guided tour. It leaves the page usable, so that the reader can try each thing as it is explained.

import { byId } from "./dom.js";
import { choose, unpin, update, view } from "./view.js";

let [target, example] = [null, null];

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
  target.classList.add("toured"); // the style sheet puts the card beside it
  if (target.id === "wave-section" && view.first?.data && !view.pins.length) {
    example = view.first.data.example;
    choose(example);
  }
  setTimeout(() => target?.scrollIntoView({ block: "center" }), 50); // once that area's card is drawn
  byId("tour").querySelector(".primary").focus({ preventScroll: true });
}

export const mountTour = () =>
  new MutationObserver(pointOut).observe(byId("tour"), {
    childList: true,
    characterData: true,
    subtree: true,
  });
