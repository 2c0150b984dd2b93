// The built-in agents of the synthesis loop, played without their vectors.
//
// They only ever blend the proposal, the centre and the opposer's soul, all of length 1. So a round
// follows from the proposal's cosines with the other two, whatever the dimension, and each position
// is three weights. protocols/synthesis/agents.py has the same agents on whole vectors.
#pragma once

#include <cmath>

namespace dissensus::synthesis {

struct Agents {
  double tilt;        // Of the opposer's aim, toward its soul.
  double pull;        // The centre's weight in a synthesis.
  double cone;        // The least cosine of an opposition with the centre.
  double soul_along;  // The cosine of the soul with the centre.
};

// A position, as its cosines with the centre and the soul, and as its weights in a blend.
struct Position {
  double along, toward_soul;
  double opening = 1, soul = 0, center = 0;
};

// `gain` times the opposer's aim, which is tilt * soul - proposal, plus `central` times the centre.
struct Opposition {
  double gain, central;
};

// The cosines among a round's proposal, opposition and synthesis.
struct Triangle {
  double pc, ps, cs;
};

// What is magnified this much is mostly rounding error.
inline constexpr double kMostGain = 300;

// std::max may branch, and these signs cannot be predicted. This keeps NaN too.
inline double positive_part(double x) { return 0.5 * (x + std::abs(x)); }

// The point of the cone nearest to the aim.
inline Opposition oppose(const Agents& agents, const Position& p) {
  const auto [tilt, pull, cone, soul_along] = agents;
  const double along = tilt * soul_along - p.along;
  const double square = 1 + tilt * tilt - 2 * tilt * p.toward_soul;
  if (along * std::abs(along) >= cone * std::abs(cone) * square) return {1 / std::sqrt(square), 0};
  const double gain = std::sqrt((1 - cone * cone) / (square - along * along));
  return {gain, cone - gain * along};
}

// Moves `p` to the direction of p + opposition + pull * centre. Where rounding would decide that,
// the cosines are NaN, and the session must be played on whole vectors.
inline Triangle synthesize(const Agents& agents, Position& p, const Opposition& opposition) {
  const auto [tilt, pull, cone, soul_along] = agents;
  const auto [gain, central] = opposition;
  const double c_along = gain * (tilt * soul_along - p.along) + central;
  const double c_toward_soul = gain * (tilt - p.toward_soul) + central * soul_along;
  const double pc = gain * (tilt * p.toward_soul - 1) + central * p.along;
  const double scale = 1 / std::sqrt(2 + pull * pull + 2 * (pc + pull * (p.along + c_along)));
  if (!(gain * (1 + std::abs(p.opening)) < kMostGain && scale < kMostGain)) return {NAN, NAN, NAN};

  const Triangle round{pc, scale * (1 + pc + pull * p.along), scale * (1 + pc + pull * c_along)};
  const double kept = scale * (1 - gain);
  p.along = scale * (p.along + c_along + pull);
  p.toward_soul = scale * (p.toward_soul + c_toward_soul + pull * soul_along);
  p.opening = kept * p.opening;
  p.soul = kept * p.soul + scale * gain * tilt;
  p.center = kept * p.center + scale * (central + pull);
  return round;
}

// The kernels' `disagreement`, from cosines in place of vectors.
inline double entropy(const Triangle& round) {
  const double a = positive_part(round.pc), b = positive_part(round.ps),
               c = positive_part(round.cs);
  return positive_part(std::log2(27 / ((1 + a + b) * (1 + a + c) * (1 + b + c))) * (1.0 / 3));
}

}  // namespace dissensus::synthesis
