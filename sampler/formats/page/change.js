// change.js: in a comparison, what a box's two counts mean.
/* global comparison */
/* exported changeOf, describeChange, UNITS */

const UNITS = {
  seconds: { meaning: "seconds of the whole run", scale: 1, digits: 2, sign: " s", changeSign: " s" },
  load: { meaning: "seconds for each second of the recording", scale: 1, digits: 3, sign: " s/s", changeSign: " s/s" },
  share: { meaning: "shares of all samples", scale: 100, digits: 1, sign: "%", changeSign: " points" },
};

// This and the test in changeOf are compare_is_significant of analysis/compare.c, and must stay the same.
const variance = (side, count) => Math.max(count, side.samplesInLook) * side.samplesInLook * side.worth * side.worth;

// `strength` runs from -1 for what has vanished to 1 for what is new, and is 0 within noise.
function changeOf({ baseCount, count }) {
  const { base, now } = comparison;
  const [before, after] = [baseCount * base.worth, count * now.worth];
  const change = Math.abs(after - before);
  const whole = Math.max(base.samples * base.worth, now.samples * now.worth);
  const isSignificant = change > comparison.minDeviations * Math.sqrt(variance(base, baseCount) + variance(now, count)) &&
    change >= comparison.minShareOfWhole * whole && change >= comparison.minShareOfPart * Math.max(before, after);
  return { before, after, strength: isSignificant ? (after - before) / Math.max(before, after) : 0 };
}

// "0.50 s → 1.20 s, grew by 0.70 s (+140%)".
function describeChange(counts) {
  const { scale, digits, sign, changeSign } = UNITS[comparison.unit];
  const { before, after, strength } = changeOf(counts);
  const figure = value => (scale * value).toFixed(digits);
  const ratio = !before ? "new" : !after ? "gone" : `${strength > 0 ? "+" : ""}${(100 * (after / before - 1)).toFixed(0)}%`;
  const verdict = `${strength > 0 ? "grew" : "shrank"} by ${figure(Math.abs(after - before))}${changeSign} (${ratio})`;
  return `${figure(before)}${sign} → ${figure(after)}${sign}, ${strength ? verdict : "within noise"}`;
}
