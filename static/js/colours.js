// Colours for data. The series follow Okabe and Ito's set, and the ramps change steadily in lightness, so all
// can be told apart with any kind of colour blindness.

export const INK = "#15202f";
export const MUTED = "#566376";
export const LINE = "#dfe4ec";
export const PRIMARY = "#1763c6";
export const UNKNOWN = "#b4bdca";
export const SERIES = [PRIMARY, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#3b4759", "#c9bd22"];

export const RAMPS = {
  heat: ["#fdeea3", "#fbb552", "#ee6f45", "#bd3470", "#6a1c81", "#25104f"],
  blues: ["#eef4fc", "#b9d4f4", "#6ba3e5", "#1763c6", "#0c3167"],
  diverging: ["#1450a3", "#7fb0e6", "#f4f4f2", "#f3b061", "#b34d00"],
};

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

/** [red, green, blue] at `share` (0 to 1) of the way along a ramp. */
export function rampChannels(ramp, share) {
  const along = Math.min(Math.max(share, 0), 1) * (ramp.length - 1);
  const step = Math.min(Math.floor(along), ramp.length - 2);
  const to = channels(ramp[step + 1]);
  return channels(ramp[step]).map((from, i) => Math.round(from + (to[i] - from) * (along - step)));
}

export const rampColour = (ramp, share, alpha = 1) => `rgb(${rampChannels(ramp, share).join(" ")} / ${alpha})`;

export const translucent = (hex, alpha) => `rgb(${channels(hex).join(" ")} / ${alpha})`;
