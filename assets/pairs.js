// Two maps in one: each area's pair of verdicts.

import { NAME_PARTS, NO_ESTIMATE } from "./series.js";
import { update, view, watch } from "./view.js";
import { number, say } from "./words.js";

const SIDES = [0, 1, 2];

function pairOf(first, second) {
  const [{ scale, verdicts }, [a, b]] = [view.catalogue, [first.data, second.data]];
  const codes = a.verdict.map((one, area) => {
    const other = b.verdict[area];
    return one === NO_ESTIMATE || other === NO_ESTIMATE ? 9 : 3 * other + one;
  });
  const told = ({ short }, code) => say("labelled", { name: short, detail: verdicts[code].words });
  const cell = (one, other) => ({
    colour: scale.pairs[3 * b.tones[other] + a.tones[one]],
    count: number(codes.filter((code) => code === 3 * other + one).length),
    words: `${told(first, one)}. ${told(second, other)}`,
  });
  const cells = SIDES.flatMap((other) => SIDES.map((one) => cell(one, other)));
  const verdict = codes.map((code) => (code === 9 ? NO_ESTIMATE : 1));
  return { cells, codes, verdict, values: [...cells.map(({ colour }) => colour), scale.pairs[9]] };
}

export const followPair = () =>
  watch([...NAME_PARTS, "beside", "first", "second", "show"], () => {
    const { first, second, show } = view;
    update({ pair: show === "pair" && first?.data && second?.data ? pairOf(first, second) : null });
  });
