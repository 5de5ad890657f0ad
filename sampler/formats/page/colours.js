// colours.js: the colours of boxes, in the light and the dark theme.
/* global data, comparison, changeOf */
/* exported colourOfBox, colourOfCategory, colourOfChange */

const MATCH_HUE = comparison ? 50 : 318; // pink would pass for the red of growth
const GROWN_HUE = 4;
const SHRUNK_HUE = 214;

const isDark = () => document.documentElement.classList.contains("dark");
const hsl = (hue, saturation, lightness) => `hsl(${hue}, ${saturation}%, ${lightness}%)`;

// Shades tell neighbours apart.
function colourOfCategory(category, shade) {
  const [, hue, saturation] = data.palette[category];
  return isDark() ? hsl(hue + 2 * shade, saturation * 0.75, 34 + shade) : hsl(hue + 2 * shade, saturation, 75 + shade);
}

function colourOfChange(strength) {
  const [hue, size] = [strength > 0 ? GROWN_HUE : SHRUNK_HUE, Math.abs(strength)];
  if (!strength) return hsl(0, 0, isDark() ? 25 : 87);
  return isDark() ? hsl(hue, 30 + 45 * size, 28 + 14 * size) : hsl(hue, 85, 88 - 24 * size);
}

function colourOfBox(node, label, isMatch) {
  if (isMatch) return isDark() ? hsl(MATCH_HUE, 85, comparison ? 28 : 44) : hsl(MATCH_HUE, 85, 72);
  return comparison ? colourOfChange(changeOf(node).strength) : colourOfCategory(label.category, label.shade);
}
